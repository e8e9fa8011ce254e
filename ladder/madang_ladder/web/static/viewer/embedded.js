// Starts the viewer on the replay that an offline file holds.

import { Viewer } from "./viewer.js";

export function show(game) {
  const match = JSON.parse(document.getElementById("replay").textContent);
  const viewer = new Viewer(document.getElementById("viewer"), match, game);
  viewer.detail.owner = { diaries: match.diaries ?? {} };
  viewer.showChances(match.chances ?? { why_not: "This file was made without winning chances." });
  viewer.takeKeys();
  viewer.followAddress();
}
