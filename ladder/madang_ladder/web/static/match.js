// The page of a match: its replay, or the match as it is played and then its replay.

import { complain, json } from "./requests.js";
import { Viewer } from "./viewer/viewer.js";

const root = document.getElementById("viewer");
const { url, script, live } = root.dataset;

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
  for (const element of document.querySelectorAll("[data-when]")) element.hidden = element.dataset.when !== "over";
}

function watch(game) {
  let viewer = null;
  const stream = new EventSource(`${url}/live`);
  const on = (kind, handle) => stream.addEventListener(kind, ({ data }) => handle(JSON.parse(data)));
  // A stream that comes back starts again from the first frame.
  on("start", (match) => {
    if (viewer) return viewer.load(match);
    viewer = new Viewer(root, match, game);
    viewer.takeKeys();
    viewer.toggle();
  });
  on("frames", (frames) => viewer.append(frames));
  on("end", () => {
    stream.close();
    replay(viewer, game).catch(complain);
  });
  on("stop", ({ reason }) => {
    stream.close();
    complain(new Error(reason));
  });
  stream.onerror = () => stream.readyState === EventSource.CLOSED && complain(new Error("The live view has stopped. Reload the page."));
}

import(script).then((game) => (live ? watch(game) : replay(null, game))).catch(complain);
