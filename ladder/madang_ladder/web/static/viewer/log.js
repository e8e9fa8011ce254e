// The match in words, a step to a line.

import { html } from "./dom.js";

const STRIKES = { late: "runs out of time", illegal: "makes an illegal move" };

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
      const frame = frameAt(step);
      const told = this.said(frame).map(({ text, only, rule }) => [html("p", { class: only !== null && "private" }, this.seats.words(text)), this.#lesson(rule)]);
      const sentences = [...this.#mishaps(frame), ...told];
      this.#lines.push(html("li", { "data-step": step }, html("div", null, sentences.length ? sentences : this.#bareMoves(frame, step))));
      this.element.append(this.#lines[step]);
    }
  }

  said = ({ events }) => events.filter(({ event }) => !this.unsaid.some((kind) => kind in event));

  /** A step's strikes and forfeits, and the rules behind its events. */
  asides = (frame) => [...this.#mishaps(frame), ...this.said(frame).map(({ rule }) => this.#lesson(rule))];

  /** For a step with no event: the moves, as far as the view knows them. */
  #bareMoves({ moves }, step) {
    const known = moves.filter(({ action }) => action);
    if (!known.length) return step ? "Nothing is seen." : "The match begins.";
    return known.map(({ seat, action }) => html("p", null, this.seats.who(seat), " plays ", html("code", null, action), "."));
  }

  #lesson = (rule) => rule && html("p", { class: "lesson" }, rule);

  #mishaps({ moves, forfeits }) {
    const line = (seat, words) => html("p", { class: "mishap" }, this.seats.who(seat), words);
    return [
      ...moves.filter(({ reason }) => reason in STRIKES).map(({ seat, reason }) => line(seat, ` ${STRIKES[reason]}. That is a strike, and the referee moves for it.`)),
      ...forfeits.map((seat) => line(seat, " forfeits, and so loses whatever its score. The referee plays for it from here.")),
    ];
  }

  point(step) {
    this.#current?.removeAttribute("aria-current");
    const line = (this.#current = this.#lines[step]);
    line.setAttribute("aria-current", "step");
    // scrollIntoView would move the page as well.
    this.element.scrollTop = line.offsetTop - (this.element.clientHeight - line.offsetHeight) / 2;
  }
}
