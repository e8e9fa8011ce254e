// The presenter's view. The server makes each step; this fetches them in place, since a new page would leave full screen.

import { origin } from "./bracket.js";
import { morph } from "./morph.js";
import { complain, json, tryAgain } from "./requests.js";
import { fill, html } from "./viewer/dom.js";
import { Viewer } from "./viewer/viewer.js";

const PATIENCE_MS = 30_000;
const USUAL_REPLAY_STEPS = 45;
const SPEEDS = [1, 2, 4, 8];
const ZOOMS = [1, 0.9, 0.8, 0.7, 0.6, 0.5];
const CONFETTI = 70;

const find = (id) => document.getElementById(id);
const calm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
let viewer = null;
let fetching = false;

async function fetchStep(control) {
  const { form } = control;
  const sent = form ? { method: "POST", body: new URLSearchParams(new FormData(form)) } : {};
  const options = { ...sent, headers: { Accept: "application/json" }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(form?.action ?? control.href, options);
  const text = await response.text();
  if (response.ok) return new DOMParser().parseFromString(text, "text/html");
  throw Object.assign(new Error(JSON.parse(text).error), { status: response.status });
}

/** Follows a link or a button of the remote. A key that is pressed meanwhile does nothing, so no step is ever jumped. */
async function follow(control) {
  if (!control || fetching) return;
  fetching = true;
  try {
    const page = await fetchStep(control);
    viewer?.close();
    viewer = null;
    find("slide").replaceWith(page.getElementById("slide"));
    morph(find("remote"), page.getElementById("remote"));
    document.title = page.title;
    begin();
  } catch (error) {
    const why = error.status ? error : new Error("The server cannot be reached.");
    complain(why, tryAgain(error, () => follow(control)));
  }
  fetching = false;
}

function next() {
  if (viewer && viewer.step < viewer.last) viewer.go(viewer.last);
  else follow(find("next"));
}

function begin() {
  const slide = find("slide");
  find("trouble").hidden = true;
  history.replaceState(null, "", slide.dataset.address);
  layOut();
  if (slide.dataset.kind === "replay") playReplay(find("viewer"));
  if (slide.dataset.kind === "result" && !calm()) moveOn();
  if (slide.dataset.kind === "champion" && !calm()) throwConfetti();
}

function layOut() {
  shrink(document.querySelector("#slide h1"), innerHeight * 0.2);
  const spotlight = document.querySelector(".spotlight");
  if (spotlight) shrink(spotlight.querySelector(".scoreboard"), spotlight.clientHeight * 0.85);
  centreTable();
}

/** Long names take more lines, and nobody can scroll a projector. */
function shrink(element, height) {
  for (const zoom of ZOOMS) {
    element.style.zoom = zoom;
    if (element.getBoundingClientRect().height <= height) return;
  }
}

const currentTable = () => document.querySelector(".cup-table[aria-current]");
const nextPlaces = () => document.querySelectorAll(`[data-from="${currentTable()?.id}"]`);

/** Scrolls the bracket to this table, and to where it leads if there is room for both. */
function centreTable() {
  const frame = document.querySelector(".window");
  if (!frame) return;
  const [view, table, ...places] = [frame, currentTable(), ...nextPlaces()].map((element) => element.getBoundingClientRect());
  const near = [table, ...places.filter((place) => Math.abs(place.top - table.top) < view.height * 0.6)];
  const middle = (Math.min(...near.map(({ top }) => top)) + Math.max(...near.map(({ bottom }) => bottom))) / 2;
  frame.scrollTop += middle - view.top - view.height / 2;
}

/** Each bot that goes on travels from this table to its next place. */
function moveOn() {
  for (const place of nextPlaces()) {
    const [from, to] = [origin(place), place].map((element) => element.getBoundingClientRect());
    const traveller = html("div", { class: "traveller", "aria-hidden": "true" }, [...place.cloneNode(true).childNodes]);
    place.append(traveller);
    place.classList.add("arriving");
    const start = { translate: `${from.left - to.left}px ${from.top - to.top}px` };
    const way = [{ ...start, opacity: 0 }, { ...start, opacity: 1, offset: 0.15, easing: "ease-in-out" }, { translate: "0 0", opacity: 1 }];
    traveller.animate(way, { delay: 900, duration: 1300, fill: "backwards" }).onfinish = () => {
      traveller.remove();
      place.classList.remove("arriving");
    };
  }
}

function throwConfetti() {
  const piece = (_, at) => html("i", { class: `s${at % 8}`, "--x": Math.random(), "--late": Math.random(), "--spin": Math.random() });
  fill(document.querySelector(".confetti"), Array.from({ length: CONFETTI }, piece));
}

async function playReplay(root) {
  try {
    const [game, match] = await Promise.all([import(root.dataset.script), json(`${root.dataset.url}/replay`)]);
    if (!root.isConnected) return;
    viewer = new Viewer(root, match, game);
    viewer.controls.speed = SPEEDS.findLast((speed) => speed * USUAL_REPLAY_STEPS <= viewer.last * 1.4) ?? 1;
    fitBoard(root);
    viewer.toggle();
  } catch (error) {
    if (root.isConnected) complain(new Error(`${error.message} The next step shows the result.`), tryAgain({}, () => location.reload()));
  }
}

/** Scales the board to the room that it has. It only shrinks as the match goes on, so it does not jump about. */
function fitBoard(root) {
  const board = root.querySelector(".board");
  const frame = html("div", { class: "board-frame" });
  board.replaceWith(frame);
  frame.append(board);
  let [width, tallest] = [0, 0];
  const fit = new ResizeObserver(() => {
    if (!root.isConnected) return fit.disconnect();
    tallest = Math.max(board.offsetHeight, width === board.offsetWidth ? tallest : 0);
    width = board.offsetWidth;
    board.style.scale = Math.min(frame.clientWidth / width, frame.clientHeight / tallest);
  });
  fit.observe(frame);
  fit.observe(board);
}

function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
}

const back = () => follow(find("back"));
const skip = () => follow(find("skip"));
const pause = () => viewer?.toggle();
// A clicker sends PageDown and PageUp, and "." or "b" for its third button.
const KEYS = { " ": next, arrowright: next, pagedown: next, arrowleft: back, pageup: back, backspace: back, s: skip, f: toggleFullScreen, p: pause, b: pause, ".": pause };

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || (key === " " && event.target.closest("button"))) return;
  if ("-+=v".includes(key)) viewer?.controls.onKey(event);
  if (!KEYS[key]) return;
  event.preventDefault();
  // A key that is held down would run through the results.
  if (!event.repeat) KEYS[key]();
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button, select, .console, #remote, #trouble");
  const act = control ? { next, back, skip, "full-screen": toggleFullScreen }[control.id] : next;
  // The viewer redraws its buttons as they are clicked, and a target that is gone is within no control.
  if (!act || !event.target.isConnected) return;
  event.preventDefault();
  // After a click, Space must take the next step and not press that button again.
  if (event.detail) control?.blur();
  act();
});

addEventListener("resize", layOut);
begin();
