// Under a finished match: the reason for its result, and its turning points.

import { fill, html } from "./dom.js";

const LEAD_CHANGES_SHOWN = 3;

export class Review {
  #why = html("p", { class: "why" });
  #turns = html("div");
  element = html(
    "section",
    { class: "review panel columns", "aria-label": "Review", hidden: "" },
    html("div", null, html("h2", null, "Why this result"), this.#why),
    html("div", null, html("h2", null, "Turning points"), this.#turns),
  );

  /** `told(step)` gives a step's sentences in the present view. */
  constructor(seats, go, told) {
    Object.assign(this, { seats, go, told });
  }

  /** With no `chances`, the last changes of the lead stand in for their turning points. */
  show(why, chances, leadChanges) {
    const lead = ({ step, seat }) => ({ first: step, step, words: [this.seats.who(seat), " takes the lead."] });
    const turns = chances ? chances.turningPoints() : leadChanges.slice(-LEAD_CHANGES_SHOWN).map(lead);
    const none = chances ? "No short stretch changed the outlook much." : "The scores in this view show no change of the lead.";
    this.element.hidden = false;
    fill(this.#why, why);
    fill(this.#turns, turns.length ? html("ol", null, turns.map((turn) => this.#turn(turn))) : html("p", { class: "soft" }, none));
  }

  #turn({ first, step, words }) {
    const short = step - first < 2;
    const steps = short ? [...new Set([first, step])] : [];
    return html(
      "li",
      null,
      html("button", { onclick: () => this.go(short ? step : first) }, first === step ? `Step ${step}` : `Steps ${first}–${step}`),
      html("div", null, html("p", null, words), html("p", { class: "soft" }, steps.map((one) => this.told(one).map((sentence) => [sentence, " "])))),
    );
  }
}
