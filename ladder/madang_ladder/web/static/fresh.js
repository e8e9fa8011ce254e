// A page marked data-fresh follows the server, all of it at once, or says why it does not. The value is the pause in ms.

import { morph } from "./morph.js";
import { html } from "./viewer/dom.js";

const USUAL_PAUSE_MS = 3000;
const PATIENCE_MS = 15_000;

const notice = document.getElementById("stale");
const decorators = [];
let shownAt = new Date();
let timer;
let asking = false;

/** Runs `decorate` on this page, and on each fresh copy before it is shown. */
export function onEachPage(decorate) {
  decorators.push(decorate);
  decorate(document);
}

function say(...words) {
  const fresh = html("p", null, words);
  // A screen reader would read the same words again.
  if (fresh.textContent !== notice.textContent) notice.replaceChildren(...fresh.childNodes);
  notice.hidden = !words.length;
}

const signIn = () => html("a", { href: notice.dataset.signIn + location.hash }, "Sign in");
const outOfDate = (why) => `${why} This page is out of date: it shows how things stood at ${shownAt.toLocaleTimeString()}. `;

function show(text) {
  const page = new DOMParser().parseFromString(text, "text/html");
  for (const decorate of decorators) decorate(page);
  morph(document.querySelector("main"), page.querySelector("main"));
  document.title = page.title;
  shownAt = new Date();
}

async function refresh() {
  const headers = { "X-Refresh": "1", Accept: "application/json" };
  const response = await fetch(location.href, { headers, redirect: "error", signal: AbortSignal.timeout(PATIENCE_MS) });
  const text = await response.text();
  // Without this header, the answer is a proxy's.
  if (!response.headers.has("X-User")) return say(outOfDate("The server cannot be reached."));
  const user = decodeURIComponent(response.headers.get("X-User"));
  if (user && user !== document.body.dataset.user) return location.reload();
  const signedOut = document.body.dataset.user && !user;
  if (response.ok) {
    show(text);
    return signedOut ? say("You are signed out. ", signIn()) : say();
  }
  if (signedOut && response.status < 500) return say(outOfDate("You are signed out."), signIn());
  say(outOfDate(JSON.parse(text).error));
}

const marked = () => document.querySelector("[data-fresh]");

function wait() {
  if (marked()) timer = setTimeout(ask, Number(marked().dataset.fresh) || USUAL_PAUSE_MS);
}

async function ask() {
  if (asking || document.hidden || !marked()) return;
  clearTimeout(timer);
  asking = true;
  await refresh().catch(() => say(outOfDate(navigator.onLine ? "The server cannot be reached." : "You are offline.")));
  asking = false;
  wait();
}

document.addEventListener("visibilitychange", ask);
addEventListener("online", ask);
addEventListener("offline", ask);
wait();
