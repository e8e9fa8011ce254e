// Astro Race: the turn's card and claim, above a lane for each seat from the Sun to the Moon.

const SUN_TO_MOON = 14;
const SHOWN_CARDS = 16;
const SPECIALS = {
  close: ["Close", "M3 12h12m-4-5 5 5-5 5M20 5v14"],
  "black-hole": ["Black hole", "M12 12a1.5 1.5 0 0 1 3 0 3.5 3.5 0 0 1-7 0 5.5 5.5 0 0 1 11 0 7.5 7.5 0 0 1-15 0 9 9 0 0 1 5-8"],
  double: ["Double", "M9 6a6 6 0 1 0 .01 0M15 6a6 6 0 1 0 .01 0"],
  majority: ["Majority", "M5 20v-6M12 20V4M19 20V10"],
  retrograde: ["Retrograde", "M4 8h16m-4-4 4 4-4 4M20 16H4m4-4-4 4 4 4"],
  joker: ["Joker", "M12 3l2.3 6.7L21 12l-6.7 2.3L12 21l-2.3-6.7L3 12l6.7-2.3z"],
};
// Events that the card, the headline and the lanes show without words.
const DRAWN = ["started", "turn_started", "drew", "decided", "claimed", "called", "shown"];

const signed = (move) => (move > 0 ? `+${move}` : String(move).replace("-", "−"));
const all = (events, kind) => events.filter(({ event }) => kind in event).map(({ event }) => event[kind]);

/** The turn that the latest claim belongs to, as far as this view has seen it. */
function latestTurn({ recent, table }) {
  const events = recent.flatMap((frame) => frame.events);
  const begins = ({ event }) => "turn_started" in event;
  const claimAt = events.findLastIndex(({ event }) => "claimed" in event);
  if (claimAt < 0) return { seat: table.mover, card: all(events, "drew").at(-1)?.card, calls: [] };
  const nextAt = events.findIndex((event, at) => at > claimAt && begins(event));
  const own = events.slice(Math.max(0, events.slice(0, claimAt).findLastIndex(begins)), nextAt < 0 ? undefined : nextAt);
  const [shown] = all(own, "shown");
  return {
    ...all(own, "claimed")[0],
    ...all(own, "decided")[0],
    card: shown?.card ?? all(own, "drew")[0]?.card,
    verdict: shown?.verdict,
    calls: all(own, "called"),
    settled: table.phase !== "call" && table.phase !== "join",
  };
}

function cardFace({ html, svg }, card, ...classes) {
  if (!card) return html("span", { class: "card back", role: "img", "aria-label": "A hidden card" }, "?");
  const [title, path] = SPECIALS[card.kind] ?? [`mark ${card.mark}`];
  return html(
    "span",
    { class: ["card sky-card", ...classes], title },
    path ? svg("svg", { viewBox: "0 0 24 24" }, svg("path", { d: path })) : signed(card.move),
    !classes.includes("mini") && html("small", null, title),
  );
}

function verdict({ html }, turn) {
  const badge = (tone, words) => html("span", { class: ["verdict", tone] }, words);
  if (turn.verdict === "caught") return badge("bad", "Caught lying");
  if (turn.verdict === "true") return badge("good", "True: a wrong call");
  if (turn.verdict === "revealed") return badge("bad", "A lie, shown and used");
  if (turn.lie === undefined) return turn.settled && badge("soft", "Believed");
  if (turn.lie) return badge("bad", turn.settled ? "A lie, believed" : turn.reveal ? "A lie, to be revealed" : "A lie");
  return badge("good", turn.settled ? "True, believed" : "True");
}

const yourClaim = ({ offer, table }) => Boolean(offer) && table.phase === "claim" && Boolean(table.card);

function story(scene, turn) {
  const { html, who, table, result } = scene;
  let headline = [who(turn.seat), " draws first"];
  if (result) headline = scene.winners();
  else if ("claim" in turn) headline = [who(turn.seat), ` claims ${signed(turn.claim)} `, verdict(scene, turn)];
  let outcome = scene.events
    .filter(({ event }) => !DRAWN.some((kind) => kind in event))
    .map(({ text }) => [scene.words(text), " "]);
  if (yourClaim(scene)) {
    if ("claim" in turn) outcome = ["Before that, ", who(turn.seat), ` claimed ${signed(turn.claim)} `, verdict(scene, turn), " ", outcome];
    headline = "You draw this card";
  }
  if (table.phase === "call") outcome = "Does anyone call it a lie?";
  if (table.phase === "join") outcome = "The claim is called. Those who passed may join the call.";
  return html("div", { class: ["story", result && "last"], tabindex: !result && 0 }, html("p", { class: "headline" }, headline), html("p", { class: "outcome" }, outcome));
}

function top(scene, turn) {
  const { html, table } = scene;
  const card = yourClaim(scene) ? cardFace(scene, table.card, "secret") : cardFace(scene, turn.card, !turn.verdict && "secret");
  if (all(scene.events, "shown").length) scene.animate(card, { scale: ["0 1", "1"] });
  const left = table.decks_left?.length ? "in the mover's deck" : "in the deck";
  return html(
    "div",
    { class: "turn-of" },
    card,
    story(scene, turn),
    html(
      "div",
      { class: "deck" },
      html("span", { class: "caption" }, `Round ${table.round + 1} · ${table.cards_left} ${left}`),
      html("div", { title: "The latest cards shown since the shuffle" }, table.shown.slice(-SHOWN_CARDS).reverse().map((shown) => cardFace(scene, shown, "mini"))),
    ),
  );
}

function scale({ html, table, options }) {
  const length = Number(options.length ?? SUN_TO_MOON);
  const sun = (table.finish - length) / 2;
  const bodies = { [sun]: "Sun", [sun + length]: "Moon" };
  const label = (at) => (table.finish <= 16 || (at % 5 === 0 && at > sun + 1 && at < sun + length - 1) ? at : "");
  const cell = (_, at) =>
    bodies[at] ? html("span", { class: bodies[at].toLowerCase(), title: `The ${bodies[at]}, cell ${at}`, "--at": at }) : html("span", { "--at": at }, label(at));
  const cells = Array.from({ length: table.finish + 1 }, cell);
  return html("div", { class: "lane scale" }, html("span"), html("div", { class: "track" }, cells), html("span", { class: "caption" }, "Score"));
}

function track(scene, turn, player, seat) {
  const { html, svg, table, options } = scene;
  const own = (kind) => all(scene.events, kind).filter((event) => event.seat === seat);
  const span = (from, to, ...classes) => html("i", { class: ["span", ...classes], "--at": Math.min(from, to), "--long": Math.abs(to - from) });
  const left = (cell) => `${((cell + 0.5) / (table.finish + 1)) * 100}%`;
  const moves = own("moved");
  const turned = own("turned").length > 0;

  const comet = (cell, size, ...classes) => html("span", { class: ["comet", ...classes], "--at": cell }, scene.shape(seat), size > 1 && html("b", null, size));
  const comets = player.groups.map(({ cell, size }) => {
    if (options.comets === "tails") return Array.from({ length: size }, (_, back) => comet(cell - back, 1, back > 0 && "follows"));
    const from = turned && cell > 0 ? table.finish - cell : moves.findLast((move) => move.to_cell === cell)?.from_cell;
    return from === undefined ? comet(cell, size) : scene.animate(comet(cell, size), { left: [left(from), left(cell)] });
  });
  const appear = (element) => scene.animate(element, { opacity: [0, 1] });
  let claim = null;
  if (seat === turn.seat && "claim" in turn && (!turn.settled || turn.verdict === "caught")) {
    const goal = Math.max(0, Math.min(table.finish, turn.claim_from + turn.claim));
    const failed = turn.settled && "void";
    claim = [span(turn.claim_from, goal, "claim", failed), html("span", { class: ["goal", failed], "--at": goal }, signed(turn.claim))];
  }
  return html(
    "div",
    { class: "track", role: "img", "aria-label": player.position < 0 ? "Out" : `Leading piece on cell ${player.position}` },
    claim,
    moves.map(({ from_cell, to_cell }) => appear(span(from_cell, to_cell, "trail", to_cell < from_cell && "back"))),
    options.comets !== "one" && player.reserve > 0 && comet(0, player.reserve, "waits"),
    comets,
    own("lost").map(({ cell }) => appear(svg("svg", { class: "lost", viewBox: "0 0 20 20", "--at": cell }, svg("path", { d: "M3 3l14 14M17 3 3 17" })))),
    [...moves, ...own("credited")].filter(({ points }) => points > 0).map(({ points }) => appear(html("span", { class: "gain", "--at": table.finish }, `+${points}`))),
  );
}

function lane(scene, turn, player, seat) {
  const { html } = scene;
  const inPlay = player.reserve + player.groups.reduce((sum, { size }) => sum + size, 0);
  const dots = Object.entries({ arrived: player.arrived, "in-play": inPlay, removed: player.removed }).map(([kind, length]) =>
    Array.from({ length }, () => html("i", { class: kind })),
  );
  let says = player.position < 0 && !scene.result && "out";
  if (turn.calls.some(({ passers }) => passers.includes(seat))) says = "pass";
  if (turn.calls.some(({ callers }) => callers.includes(seat))) says = "Bang!";
  const tally = `${player.arrived} arrived, ${inPlay} in play, ${player.removed} removed`;
  return html(
    "div",
    { class: ["lane", scene.seatClass(seat), seat === (yourClaim(scene) ? scene.seat : turn.seat) && !scene.result && "turn", player.position < 0 && !scene.result && "out"], "data-seat": seat },
    html(
      "div",
      null,
      html("div", { class: "name" }, scene.who(seat), scene.place(seat)),
      html("div", { class: "pieces", title: tally }, dots, html("span", { class: "unseen" }, tally), says && html("span", { class: ["says", says === "Bang!" && "bang"] }, says)),
    ),
    track(scene, turn, player, seat),
    html("span", { class: "figure" }, player.score),
  );
}

export function draw(scene) {
  const { html, table } = scene;
  const turn = latestTurn(scene);
  return html(
    "div",
    { class: ["cloth astro-race", table.players.length > 6 && "crowded"], "--cells": table.finish + 1 },
    top(scene, turn),
    scale(scene),
    table.players.map((player, seat) => lane(scene, turn, player, seat)),
  );
}

export const unsaid = ["turn_started"];

export const pace = (frame) => (all(frame.events, "shown").length ? 2200 : 1100);

export function ask(scene, actions, button) {
  const { html, table } = scene;
  const choices = (words, ...rows) => html("div", { class: "choices" }, html("p", null, words), rows);
  if (table.phase !== "claim") {
    const labels = { bang: "Bang! That is a lie", pass: "Pass" };
    const row = html("div", { class: "actions" }, actions.map((action) => button(action, labels[action])));
    return choices([scene.who(table.mover), ` claims ${signed(table.claim)}. A wrong call costs you a piece.`], row);
  }
  // A row for each way that an action goes on after its number: "from 7", "reveal", both or neither.
  const rows = Map.groupBy(actions, (action) => action.split(" ").slice(2).join(" "));
  const ending = (rest) => (rest.endsWith("reveal") ? "; if nobody calls, show the card and use it" : rows.has(`${rest} reveal`.trim()) ? "; the card stays hidden" : "");
  const way = (rest) => `Claim${rest.replace(/ ?reveal/, "").replace("from", " from cell")}${ending(rest)}:`;
  const row = ([rest, group]) =>
    html(
      "div",
      { class: "actions" },
      html("span", { class: "way small" }, way(rest)),
      group.map((action) => button(action, signed(Number(action.split(" ")[1])))),
    );
  const words = table.card.kind === "number" ? `Your card moves ${signed(table.card.move)}. Any other claim is a lie.` : `Your card, ${SPECIALS[table.card.kind][0]}, has no move, so you must lie.`;
  return [cardFace(scene, table.card), choices(words, [...rows].map(row))];
}
