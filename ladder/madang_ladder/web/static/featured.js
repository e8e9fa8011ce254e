// The home page's board: a replay that plays by itself, with nothing of the viewer around it.

import { json } from "./requests.js";
import { Viewer } from "./viewer/viewer.js";

const root = document.getElementById("viewer");
const button = document.querySelector(".featured figcaption button");

async function start() {
  const [game, match] = await Promise.all([import(root.dataset.script), json(`${root.dataset.url}/replay`)]);
  const viewer = new Viewer(root, match, game);
  viewer.onShow = () => (button.textContent = viewer.playing ? "Pause" : "Play");
  Object.assign(button, { hidden: false, onclick: () => viewer.toggle() });
  // A match's first steps show an empty table.
  const early = Math.floor(viewer.last / 4);
  viewer.go(viewer.timeline.markFrom(early, 1) ?? early);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) viewer.toggle();
}

start().catch(() => root.closest("figure").remove());
