// No Thanks!: the card on offer with its chips, and each seat's cards in runs.

const NEXT_CARDS_SHOWN = 10;
const NEAT_POT = 25;

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const find = (frame, kind) => frame.events.find(({ event }) => kind in event)?.event[kind];

/** From blue for the cheapest card to red for the dearest. */
const face = ({ html }, card, classes = [], more = {}) =>
  html("span", { class: ["card", "face", ...classes], "--heat": `${((card - 3) / 32) * 100}%`, ...more }, card);

function inRuns(cards) {
  const runs = [];
  for (const card of cards) {
    if (runs.at(-1)?.at(-1) === card - 1) runs.at(-1).push(card);
    else runs.push([card]);
  }
  return runs;
}

function story(scene) {
  const { html, who, table, result, toAct, options } = scene;
  const [took, passed, ended] = ["took", "passed", "round_ended"].map((kind) => find(scene, kind));
  const taking = took && [who(took.seat), ` takes the ${took.card}`, took.chips > 0 && ` and ${count(took.chips, "chip")}`];
  let headline = `Round ${table.round + 1} begins`;
  if (result) headline = scene.winners();
  else if (ended) headline = `Round ${table.round + 1} is over`;
  else if (passed) headline = [who(passed.seat), " passes"];
  else if (took) headline = taking;
  const next = ended ? [taking, "."] : [who(toAct[0]), " to decide"];
  return html(
    "div",
    { class: "story" },
    html("p", { class: "caption" }, `Round ${table.round + 1} of ${options.rounds}`),
    html("p", { class: "headline" }, headline),
    html("p", { class: "next" }, next),
  );
}

function middle(scene) {
  const { html, table, secrets, animate } = scene;
  const pile = (content, caption) => html("div", { class: "pile" }, content, html("span", { class: "caption" }, caption));
  const blank = () => html("span", { class: "card blank" });
  const offer = table.card ? face(scene, table.card, ["offer"]) : blank();
  if (find(scene, "card_turned")) animate(offer, { translate: ["-5.7rem", "0"], scale: ["0 1", "1"] });
  const chips = Array.from({ length: table.chips_on_card }, () => html("i", { class: "chip" }));
  if (find(scene, "passed")) animate(chips.at(-1), { translate: ["0 5rem", "0"], opacity: [0, 1] });
  const row = (title, cards) => [
    html("span", { class: "caption" }, title),
    html("div", null, cards.slice(0, NEXT_CARDS_SHOWN).map((card) => face(scene, card, ["mini"]))),
  ];
  const aside = secrets?.aside.length > NEXT_CARDS_SHOWN ? `Put aside, the lowest of ${secrets.aside.length}` : "Put aside";
  return html(
    "div",
    { class: "middle" },
    pile(table.cards_left ? html("span", { class: "card back" }, table.cards_left) : blank(), "to come"),
    pile(offer, "on offer"),
    pile(html("div", { class: ["pot", chips.length > NEAT_POT && "heap"] }, chips), table.card ? `${count(chips.length, "chip")} on it` : "\u00a0"),
    story(scene),
    secrets && html("div", { class: "hidden-cards" }, secrets.deck.length > 0 && row("Next", secrets.deck), secrets.aside.length > 0 && row(aside, secrets.aside)),
  );
}

function hand(scene, player, seat) {
  const { html, table, secrets } = scene;
  const chips = secrets?.chips[seat] ?? player.chips ?? (seat === scene.seat ? table.my_chips : null);
  const taken = find(scene, "took")?.card;
  const card = (number, at, run) => {
    const element = face(scene, number, [number === taken && "new"], { "--depth": run.length - at });
    return number === taken ? scene.animate(element, { translate: ["0 -2.5rem", "0"], opacity: [0, 1] }) : element;
  };
  const earlier = table.card ? player.total : scene.recent.at(-2).table.players[seat].total;
  return html(
    "div",
    { class: ["hand", scene.seatClass(seat), scene.toAct.includes(seat) && "turn"], "data-seat": seat },
    html("div", { class: "name" }, scene.who(seat), scene.place(seat)),
    html("span", { class: ["purse", chips === null && "unknown", chips === 0 && "bad"] }, html("i", { class: "chip" }), chips ?? "?"),
    html("div", { class: "runs" }, inRuns(player.cards).map((run) => html("span", { class: "run" }, run.map(card)))),
    html("span", { class: "earlier" }, table.round > 0 && earlier),
    html("span", { class: "figure" }, scene.scores[seat]),
  );
}

export function draw(scene) {
  const { html, table, secrets } = scene;
  const cards = secrets || !table.card ? "Cards: a run counts as its lowest" : "Cards; the total leaves out chips until the round ends";
  const heads = ["", "Chips", cards, table.round > 0 ? "Before" : "", "Total"];
  return html(
    "div",
    { class: ["cloth no-thanks", table.players.length > 6 && "crowded"] },
    middle(scene),
    html("div", { class: "hand heads" }, heads.map((head) => html("span", { class: "caption" }, head))),
    table.players.map((player, seat) => hand(scene, player, seat)),
  );
}

export function pace(frame) {
  if (find(frame, "round_ended")) return 3000;
  return find(frame, "passed") ? 450 : 1200;
}

export function ask({ html, table, seat }, actions, button) {
  const { cards, total } = table.players[seat];
  const totalWith = (held, chips) => String(inRuns(held.toSorted((a, b) => a - b)).reduce((sum, [lowest]) => sum + lowest, total - chips)).replace("-", "−");
  const labels = { take: `Take the ${table.card}${table.chips_on_card ? ` and ${count(table.chips_on_card, "chip")}` : ""}`, pass: "No thanks: pay a chip" };
  return html(
    "div",
    { class: "choices" },
    html("p", null, `Your turn. You hold ${cards.length ? cards.join(", ") : "no card"}, and ${count(table.my_chips, "chip")}. A chip counts as minus one.`),
    html("p", { class: "own-total" }, "With chips, your total is ", html("b", null, totalWith(cards, table.my_chips)), ". Taking makes it ", html("b", null, totalWith([...cards, table.card], table.my_chips + table.chips_on_card)), "."),
    html("div", { class: "actions" }, actions.map((action) => button(action, labels[action]))),
  );
}
