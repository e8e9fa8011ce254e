// The page of a match: its replay, or the match as it is played and then its replay.

import { complain, json, tryAgain } from "./requests.js";
import { Viewer } from "./viewer/viewer.js";

const root = document.getElementById("viewer");
const { url, script, live } = root.dataset;

const RETRY_MS = 2000;
// The server sends something at least every 5 seconds.
const SILENCE_MS = 15_000;

async function replay(viewer, game) {
  const [match, diaries] = await Promise.all([json(`${url}/replay`), "signedIn" in root.dataset ? json(`${url}/diaries`) : {}]);
  const fresh = !viewer;
  viewer ??= new Viewer(root, match, game);
  const turn = (index) => json(`${url}/turns/${index}`).then((turn) => JSON.stringify({ turn }, null, 2), (error) => error.message);
  viewer.detail.owner = { diaries, turn };
  if (fresh) viewer.show();
  else viewer.load(match);
  viewer.takeKeys();
  viewer.followAddress();
  viewer.askForChances(`${url}/chances`);
}

/** Takes the heading and the result from the page of the finished match. */
async function showResult() {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error("The match is over, but its result could not be fetched.");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.querySelector("main .title").replaceWith(page.querySelector("main .title"));
  if (!document.querySelector("main > .result")) root.after(...page.querySelectorAll("main > .result"));
}

function keepTrying(work) {
  document.getElementById("trouble").hidden = true;
  work().catch((error) => complain(error, tryAgain(error, () => keepTrying(work))));
}

function showState(state, words = "") {
  const tag = document.querySelector("main .title .tag");
  tag.textContent = state;
  tag.className = state === "Live" ? "tag bad live" : "tag warn";
  document.getElementById("trouble").hidden = true;
  if (words) complain(new Error(words));
}

function watch(game, viewer = null) {
  const stream = new EventSource(`${url}/live`);
  let silence = null;
  let first = true;
  const close = () => {
    clearTimeout(silence);
    stream.close();
  };
  // A browser would give up for good on an error from a proxy, and would never notice a cable that is pulled.
  const reopen = (state, words) => {
    close();
    showState(state, words);
    setTimeout(() => watch(game, viewer), RETRY_MS);
  };
  const lost = () => reopen("Offline", "The server cannot be reached, so this is not the latest step. The page keeps trying.");
  const heard = () => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
  };
  const on = (kind, handle) =>
    stream.addEventListener(kind, ({ data }) => {
      heard();
      handle(JSON.parse(data));
    });
  // A stream that comes back starts again from the first frame.
  on("start", (match) => {
    const following = !viewer || viewer.playing;
    if (viewer) viewer.load(match);
    else {
      viewer = new Viewer(root, match, game);
      viewer.takeKeys();
    }
    if (following) viewer.go(Infinity);
    showState("Live");
  });
  on("frames", (frames) => {
    viewer.append(frames);
    // A match's first viewer gets the steps so far only now, since the arena sends none until somebody watches.
    if (first && viewer.playing) viewer.go(Infinity);
    first = false;
  });
  on("alive", () => {});
  on("wait", () => reopen("Interrupted", "This match was cut short. It will be played again from the start, and shown here."));
  on("end", () => {
    close();
    showState("Over");
    keepTrying(() => showResult().then(() => replay(viewer, game)));
  });
  on("stop", ({ reason }) => {
    close();
    showState("Not live", reason);
  });
  stream.onerror = lost;
  heard();
}

import(script).then((game) => (live ? watch(game) : keepTrying(() => replay(null, game)))).catch(complain);
