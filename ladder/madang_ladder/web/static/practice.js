// A person's seat: the viewer in that seat's view, and buttons whenever it has a choice.

import { complain, json, tryAgain } from "./requests.js";
import { typedAsk } from "./typed_action.js";
import { fill, html } from "./viewer/dom.js";
import { Viewer } from "./viewer/viewer.js";

const root = document.getElementById("viewer");
const { url, script, csrf, tables } = root.dataset;

const MAX_LISTED = 8;
const PATIENCE_MS = 30_000;
const DROPPED = "That turn had been played already, in another tab or by an earlier tap. This is the table as it stands.";

/** Offers the actions that cannot be clicked on the board. */
function plainAsk(scene, actions, button) {
  const onBoard = new Set([...root.querySelectorAll(".board [data-action]")].map((element) => element.dataset.action));
  const others = actions.filter((action) => !onBoard.has(action));
  const list = others.length > 0 && html("div", { class: "actions" }, others.map((action) => button(action, action)));
  const folded = onBoard.size > 0 && others.length > MAX_LISTED;
  return html(
    "div",
    { class: "choices" },
    html("p", null, onBoard.size ? "Your turn. Choose on the table." : "Your turn."),
    folded ? html("details", null, html("summary", null, `${others.length} other actions`), list) : list,
  );
}

async function start() {
  const advance = (seen, action = null) =>
    json(`${url}/moves`, { method: "POST", signal: AbortSignal.timeout(PATIENCE_MS), body: new URLSearchParams({ csrf, seen, action: action ?? "" }) });
  const [game, heading, first] = await Promise.all([import(script), json(`${url}/heading`), advance(0)]);
  const viewer = new Viewer(root, { ...heading, frames: first.frames }, game, heading.seat);
  let state = first;
  let shown = null;
  /** The furthest step that has been on show. */
  let reached = 0;
  let sending = false;
  let stuck = false;
  /** What went wrong, shown beside the buttons. */
  const notice = html("p", { class: "notice bad", role: "alert", hidden: "" });

  function tell(...contents) {
    fill(notice, contents).hidden = !contents.length;
  }

  /** Fails, with nothing changed, if the action is refused or gets no answer. Sending it again is safe. */
  async function send(action) {
    if (sending) return;
    sending = true;
    stuck = false;
    const before = state;
    if (action !== null) tell();
    // A typed action stays in its box, to be corrected if it is refused.
    if (!state.typed) state = { actions: [], over: false };
    viewer.show();
    try {
      state = await advance(viewer.last + 1, action);
    } catch (error) {
      state = before;
      stuck = action === null;
      viewer.show();
      throw error;
    } finally {
      sending = false;
    }
    shown = null;
    const caughtUp = viewer.step === viewer.last;
    viewer.append(state.frames);
    if (caughtUp && !viewer.playing) viewer.toggle();
    if (state.dropped) {
      viewer.go(Infinity);
      tell(DROPPED);
    }
    if (!state.actions.length && !state.over) goOn(null);
  }

  function goOn(action) {
    send(action).catch((error) => tell(error.message, (action === null || error.status === 401) && tryAgain(error, retry)));
  }

  function retry() {
    tell();
    goOn(null);
  }

  function finish() {
    json(`${url}/replay`).then((match) => viewer.load(match), (error) => tell(error.message, tryAgain(error, retry)));
  }

  // A typed turn lists only examples, so there the game judges each action.
  const offer = { allows: (action) => Boolean(state.typed) || state.actions.includes(action), play: goOn };

  function prompt() {
    const caughtUp = viewer.step === viewer.last;
    reached = Math.max(reached, viewer.step);
    const behind = viewer.step < reached ? "earlier" : viewer.playing ? "behind" : "paused";
    const now = viewer.over ? "over" : !caughtUp ? behind : state.actions.length ? `turn ${viewer.step}` : state.over ? "ending" : stuck ? "stuck" : "waiting";
    if (now === shown) return;
    shown = now;
    if (now === "ending" && !stuck) finish();
    const button = (action, label) => html("button", { "data-action": action, title: action, onclick: (event) => event.detail > 1 || goOn(action) }, label);
    const line = (words, ...controls) => [html("p", { class: "choices soft" }, words), controls];
    const skip = (label) => html("button", { onclick: () => viewer.go(Infinity) }, label);
    const contents = {
      over: () => line("The match is over. Switch the view to see what was hidden.", html("a", { class: "button primary", href: tables }, "Play again")),
      earlier: () => line("You are looking at an earlier step.", skip(state.actions.length ? "Back to your turn" : "Back to the present")),
      paused: () => line("The others have played, and the board is paused.", skip("Skip ahead")),
      behind: () => line("The others are playing.", skip("Skip ahead")),
      waiting: () => line("The others are thinking."),
      stuck: () => line("The match waits until the server answers."),
      ending: () => line("The match is over."),
    }[now];
    const hadFocus = viewer.prompt.contains(document.activeElement);
    viewer.prompt.className = contents ? "prompt panel" : "prompt panel yours";
    const ask = state.typed ? typedAsk(state.typed, send) : (game.ask ?? plainAsk);
    fill(viewer.prompt, notice, contents ? contents() : ask(viewer.scene(), state.actions, button));
    // The panel takes the focus, not a button: a key pressed twice must not play a move.
    if (hadFocus) (viewer.prompt.querySelector("input") ?? viewer.prompt).focus({ preventScroll: true });
  }

  Object.assign(viewer.prompt, { hidden: false, tabIndex: -1 });
  viewer.onShow = prompt;
  viewer.offer = () => (viewer.step === viewer.last ? offer : null);
  viewer.takeKeys();
  // After a reload, the moves that were seen before are not played through again.
  if (first.resumed) viewer.go(Infinity);
  else viewer.toggle();
  // On a small screen, the board needs the room more than the page's heading does.
  if (matchMedia("(max-width: 40rem)").matches) root.querySelector(".board").scrollIntoView();
  if (!state.actions.length && !state.over) goOn(null);
}

start().catch((error) => complain(error, tryAgain(error, () => location.reload())));
