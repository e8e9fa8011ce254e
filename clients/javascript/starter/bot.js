/**
 * The function to edit; it may be async. Whatever you print with console.error goes to the bot's log.
 *
 * @param turn A Turn, with the field names of Madang's .proto files.
 * @returns {{action: string, note?: string}} One of turn.legal_actions, and a note that only you will see in the replay.
 */
export function play(turn) {
  if (turn.no_thanks) return noThanks(turn, turn.no_thanks);
  if (turn.astro_race?.phase === "claim") return { action: claim(turn, turn.astro_race) };
  if (turn.astro_race) return { action: call(turn.astro_race) };
  return { action: turn.legal_actions[0] };
}

/** Takes a card that is cheap, and is less choosy as the chips run out. */
function noThanks(turn, table) {
  const mine = table.players[turn.seat].cards;
  let cost = -table.chips_on_card;
  if (!mine.includes(table.card - 1)) cost += table.card; // A run counts as its lowest card.
  if (mine.includes(table.card + 1)) cost -= table.card + 1;
  return { action: cost <= 16 - Math.floor(table.my_chips / 2) ? "take" : "pass", note: `costs ${cost}` };
}

/** Tells the truth about a number card. Any other card forces a lie, and is used if nobody calls. */
function claim(turn, race) {
  const honest = race.card.kind === "number";
  const move = honest ? race.card.move : 2 + (race.cards_left % 3);
  const reveal = honest ? "" : " reveal";
  // With several pieces on the track, a claim also names the group that moves.
  const wanted = ["", ` from ${race.players[turn.seat].position}`].map((group) => `move ${move}${group}${reveal}`);
  return wanted.find((action) => turn.legal_actions.includes(action)) ?? turn.legal_actions[0];
}

/** Doubts a claim that would score, or one whose cards have mostly been seen. */
function call(race) {
  const seen = race.shown.filter((card) => card.kind === "number" && card.move === race.claim).length;
  return race.claim_from + race.claim >= race.finish || seen >= 3 ? "bang" : "pass";
}
