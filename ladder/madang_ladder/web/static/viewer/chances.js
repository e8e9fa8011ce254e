// Winning chances over a match, as chance_chart.py sends them. Without rivals they are the expected final score.

import { html, svg } from "./dom.js";
import { seatClass } from "./seats.js";
import { joined, members } from "./teams.js";

const ASK_EVERY_MS = 1500;

/** Asks until the server has the chart or a reason. `tell` gets each answer, and returns false to stop asking. */
export async function askForChances(url, tell) {
  for (;;) {
    const answer = await fetch(url, { headers: { Accept: "application/json" } })
      .then((response) => (response.ok ? response.json() : Promise.reject()))
      .catch(() => ({ why_not: "The chances could not be loaded.", retry: true }));
    if (!tell(answer) || !answer.wait) return;
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
  }
}

export class Chances {
  constructor(chart, teams, who) {
    Object.assign(this, { chart, who });
    this.wins = chart.measure === "wins";
    this.title = this.wins ? "Winning chances" : "Expected final score";
    this.sides = members(teams);
  }

  /** What the seat to move knew is for the view with all cards open. The other bases are known in every view. */
  fits = (view) => this.chart.basis !== "mover" || view === "open";

  /** What the figures are based on. */
  method() {
    const { basis, playouts } = this.chart;
    const knower = basis === null ? "every seat" : basis === "mover" ? "the seat to move" : this.who(basis);
    const split = this.wins && ` Read it as within about ${Math.round(100 / Math.sqrt(playouts))} points. A shared first place is split.`;
    return ["An estimate from what ", knower, ` knew. From each point, the match was played out ${playouts} times with simple or random moves.`, split];
  }

  /** Each side's figure at the latest point up to this step. */
  figures(step) {
    const point = this.#pointAt(step);
    const figure = (seats) => html("span", null, this.#named(seats), " ", html("b", null, this.#text(point, seats)));
    return [html("span", { class: "soft" }, `At step ${point.step}`), this.sides.map(figure)];
  }

  turningPoints() {
    return this.chart.turning_points.map(({ seat, from, to }) => {
      const seats = this.sides.find((side) => side.includes(seat));
      const [before, after] = [this.#pointAt(from), this.#pointAt(to)];
      const verb = value(after, seats) > value(before, seats) ? "rises" : "falls";
      const subject = this.wins ? ["The chance of ", this.#named(seats)] : "The expected score";
      return { seat, first: from + 1, step: to, words: [subject, ` ${verb} from ${this.#text(before, seats)} to ${this.#text(after, seats)}.`] };
    });
  }

  /** Returns the shapes, and the labels of the bottom and the top. `x` takes a step, and `y` a share of the height. */
  draw(x, y) {
    const { points } = this.chart;
    const line = (shares) => points.map(({ step }, at) => `${x(step).toFixed(1)},${y(shares[at]).toFixed(1)}`);
    if (!this.wins) {
      const scores = points.map((point) => value(point, this.sides[0]));
      const low = Math.floor(Math.min(...scores));
      const high = Math.ceil(Math.max(...scores, low + 1));
      const shares = scores.map((score) => (score - low) / (high - low));
      return [svg("polyline", { class: "series s0 expected", points: line(shares).join(" ") }), low, high];
    }
    let tops = points.map(() => 1);
    const bands = this.sides.map((seats) => {
      const upper = line(tops);
      tops = tops.map((top, at) => top - value(points[at], seats));
      return svg("polygon", { class: ["band", seatClass(seats[0])], points: [...upper, ...line(tops).reverse()].join(" ") });
    });
    return [bands, "0", "100"];
  }

  #pointAt = (step) => this.chart.points.findLast((point) => point.step <= step) ?? this.chart.points[0];
  #named = (seats) => joined(seats.map(this.who), " and ");
  #text = (point, seats) => (this.wins ? `${Math.round(100 * value(point, seats))}%` : String(Number(value(point, seats).toPrecision(3))));
}

const value = ({ values }, seats) => seats.reduce((sum, seat) => sum + values[seat], 0) / seats.length;
