// The buttons and the keys that drive a viewer.

import { fill, html, svg } from "./dom.js";

const SPEEDS = [0.5, 1, 2, 4, 8, 16];
const ICONS = {
  first: "M2 2h2v12H2zM14 2v12L5 8z",
  back: "M10.5 2 12 3.5 7.5 8l4.5 4.5-1.5 1.5-6-6z",
  play: "M4 2l10 6-10 6z",
  pause: "M3.5 2h3v12h-3zM9.5 2h3v12h-3z",
  forward: "M5.5 2 4 3.5 8.5 8 4 12.5 5.5 14l6-6z",
  last: "M12 2h2v12h-2zM2 2v12l9-6z",
};
const HELP = [
  [["←", "→"], "step"],
  [["Home", "End"], "start, end"],
  [["Space"], "play"],
  [["[", "]"], "marks"],
  [["-", "+"], "speed"],
  [["V"], "next view"],
];

const icon = (name) => svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export class Controls {
  #position = html("output", { "aria-live": "off" });
  #speed = html("select", { "aria-label": "Speed" }, SPEEDS.map((speed) => html("option", { value: speed, selected: speed === 1 && "" }, `${speed}×`)));
  #playing = null;

  constructor(viewer) {
    const step = (by) => viewer.go(viewer.step + by);
    const mark = (direction) => viewer.go(viewer.timeline.markFrom(viewer.step, direction) ?? viewer.step);
    const faster = (by) => (this.#speed.selectedIndex = Math.max(0, Math.min(SPEEDS.length - 1, this.#speed.selectedIndex + by)));
    const keys = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Home: () => viewer.go(0),
      End: () => viewer.go(Infinity),
      " ": () => viewer.toggle(),
      "[": () => mark(-1),
      "]": () => mark(1),
      "-": () => faster(-1),
      "+": () => faster(1),
      "=": () => faster(1),
      v: () => viewer.nextView(),
      V: () => viewer.nextView(),
    };
    this.onKey = (event) => {
      const { key, target } = event;
      // AltGr, which some layouts need for brackets, is Control and Alt together.
      if (!keys[key] || event.metaKey || event.ctrlKey !== event.altKey) return;
      // Space presses the button that has the focus, unless that is a view which is chosen already.
      if (target.closest("dialog, textarea, input:not([type=range])") || (key === " " && target.closest("button:not([aria-pressed=true]), summary"))) return;
      if (target.closest("select") && target !== this.#speed) return;
      event.preventDefault();
      keys[key]();
    };

    const button = (name, label, key) => html("button", { "aria-label": label, title: label, onclick: keys[key] }, icon(name));
    const help = html("p", { class: "keys", hidden: "" }, HELP.map(([names, what]) => html("span", null, names.map((name) => [html("kbd", null, name), " "]), what)));
    this.play = html("button", { class: "primary", onclick: keys[" "] });
    const link = html("button", { class: "quiet", title: "Copy a link to this step", hidden: "", onclick: () => copyLink(link, viewer) }, "Link");
    this.link = link;
    const bar = html(
      "div",
      { class: "controls" },
      button("first", "First step", "Home"),
      button("back", "Step back", "ArrowLeft"),
      this.play,
      button("forward", "Step forward", "ArrowRight"),
      button("last", "Last step", "End"),
      this.#position,
      this.#speed,
      link,
      html("button", { class: "quiet for-keys", onclick: () => (help.hidden = !help.hidden) }, "Keys"),
    );
    this.element = html("div", { class: "console panel" }, bar, help);
  }

  get speed() {
    return Number(this.#speed.value);
  }

  set speed(speed) {
    this.#speed.value = speed;
  }

  show(step, last, playing) {
    this.#position.textContent = `${step} / ${last}`;
    if (playing === this.#playing) return;
    this.#playing = playing;
    this.play.setAttribute("aria-label", playing ? "Pause" : "Play");
    fill(this.play, icon(playing ? "pause" : "play"));
  }
}

async function copyLink(button, viewer) {
  viewer.remember();
  try {
    await navigator.clipboard.writeText(location.href);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Link"), 1500);
  } catch {
    // Pages served without TLS have no clipboard.
    prompt("A link to this step:", location.href);
  }
}
