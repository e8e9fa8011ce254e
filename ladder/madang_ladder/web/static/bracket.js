// Draws the lines of each bracket on the page, and again whenever it changes.

import { fill, svg } from "./viewer/dom.js";

/** The place in an earlier table from which this one is filled, or that whole table while it is undecided. */
export function origin(place) {
  const table = place.closest(".bracket").querySelector(`#${place.dataset.from}`);
  return table?.querySelector(`[data-seed="${place.dataset.seed}"]`) ?? table?.querySelector("ol");
}

export function drawLines(bracket) {
  const corner = bracket.getBoundingClientRect();
  const middle = (box) => Math.round(box.top + box.height / 2 - corner.top);
  const lines = [...bracket.querySelectorAll("[data-from]")].filter(origin).map((place) => {
    const [from, to] = [origin(place), place].map((element) => element.getBoundingClientRect());
    const [start, end] = [from.right - corner.left, to.left - corner.left];
    const bend = end - Number.parseFloat(getComputedStyle(bracket).columnGap);
    const half = (bend + end) / 2;
    const d = `M${start} ${middle(from)}H${Math.max(start, bend)}C${half} ${middle(from)} ${half} ${middle(to)} ${end} ${middle(to)}`;
    return svg("path", { class: place.dataset.seed && "taken", d });
  });
  fill(bracket.querySelector(".lines"), lines);
}

const drawAll = () => document.querySelectorAll(".bracket").forEach(drawLines);
const isLines = ({ target }) => target.closest?.(".lines");
const main = document.querySelector("main");

new ResizeObserver(drawAll).observe(main);
new MutationObserver((changes) => changes.every(isLines) || drawAll()).observe(main, { subtree: true, childList: true, characterData: true });
