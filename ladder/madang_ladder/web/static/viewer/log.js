// The match in words, a step to a line.

import { html } from "./dom.js";

export class Log {
  #lines = [];
  #current = null;

  /** `unsaid` lists the kinds of event that are not worth a line. */
  constructor(seats, go, unsaid = []) {
    this.seats = seats;
    this.unsaid = unsaid;
    this.element = html("ol", {
      class: "log panel",
      tabindex: 0,
      "aria-label": "Events",
      onclick: ({ target }) => target.closest("li") && go(Number(target.closest("li").dataset.step)),
    });
  }

  clear() {
    this.#lines = [];
    this.element.replaceChildren();
  }

  /** Writes the steps that are not yet written, as far as `last`. */
  extend(last, frameAt) {
    for (let step = this.#lines.length; step <= last; step++) {
      const sentences = frameAt(step)
        .events.filter(({ event }) => !this.unsaid.some((kind) => kind in event))
        .map(({ text, only }) => html("p", { class: only !== null && "private" }, this.seats.words(text)));
      this.#lines.push(html("li", { "data-step": step }, html("div", null, sentences.length ? sentences : "Nothing is seen.")));
      this.element.append(this.#lines[step]);
    }
  }

  point(step) {
    this.#current?.removeAttribute("aria-current");
    const line = (this.#current = this.#lines[step]);
    line.setAttribute("aria-current", "step");
    // scrollIntoView would move the page as well.
    this.element.scrollTop = line.offsetTop - (this.element.clientHeight - line.offsetHeight) / 2;
  }
}
