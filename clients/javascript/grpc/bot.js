/**
 * The function to edit. It gets the same turn as in the starter kit, so that kit's bot.js can replace this file.
 * Long thinking belongs in a worker thread: while this one is busy, every match's clock runs.
 *
 * @returns {{action: string, note?: string}} One of turn.legal_actions, and a note for the replay. Or a promise of it.
 */
export function play({ seat, legal_actions: legal, no_thanks: table, astro_race: race }) {
  if (table) {
    const cheap = table.card - table.chips_on_card <= 10 || table.players[seat].cards.includes(table.card - 1);
    return { action: cheap ? "take" : "pass" };
  }
  if (race?.phase === "claim") {
    const move = race.card.kind === "number" ? race.card.move : 3;
    return { action: legal.find((action) => Number(action.split(" ")[1]) === move) ?? legal[0] };
  }
  if (race) return { action: race.claim_from + race.claim >= race.finish ? "bang" : "pass" };
  return { action: legal[0] };
}
