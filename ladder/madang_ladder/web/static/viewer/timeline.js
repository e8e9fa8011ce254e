// A row for each kind of moment, above the charts of scores and of chances. The whole of it scrubs.

import { fill, html, svg } from "./dom.js";
import { seatClass, seatPath } from "./seats.js";

const TITLES = { lie: "Lies", caught: "Caught lies", "wrong-call": "Wrong calls", strike: "Strikes", forfeit: "Forfeits", lead: "Lead changes", turn: "Turning points" };
const ROW = 18;
const CHART = 96;
// As the slider's inset in viewer.css.
const LEFT = 26;
const RIGHT = 8;
const PIXELS_FOR_A_SHAPE = 14;

const glyph = (seat, x, y, scale) =>
  svg("path", { class: ["glyph", seatClass(seat)], d: seatPath(seat), transform: `translate(${x} ${y}) scale(${scale})` });

export class Timeline {
  #survey = null;
  #chances = null;
  #step = 0;
  #last = 0;
  #width = 0;
  #y = () => 0;
  #legend = html("div", { class: "legend" });
  #drawing = svg("svg", { "aria-hidden": "true" });
  #cursor = svg("g");
  #figures = html("p", { class: "figures" });
  /** Words on the present step, above the rows. */
  atStep = html("div", { class: "at-step" });
  /** What the chances are based on, or why there are none. */
  method = html("p", { class: "method", role: "status" });

  constructor(match, go) {
    this.match = match;
    this.go = go;
    this.slider = html("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => go(this.slider.valueAsNumber) });
    const plot = html("div", { class: "plot" }, this.#drawing, this.slider);
    this.element = html("div", { class: "timeline panel" }, this.atStep, this.#legend, plot, html("div", { class: "chances" }, this.#figures, this.method));
    new ResizeObserver(() => {
      if (plot.clientWidth === this.#width) return;
      this.#width = plot.clientWidth;
      requestAnimationFrame(() => this.#draw());
    }).observe(plot);
  }

  show(survey, last, chances) {
    this.#chances = chances;
    this.#survey = survey;
    this.slider.max = this.#last = last;
    const next = (marks) => this.go((marks.find(({ step }) => step > this.#step) ?? marks[0]).step);
    fill(
      this.#legend,
      this.#rows().map(([kind, marks]) =>
        html("button", { title: "Go to the next one", onclick: () => next(marks) }, TITLES[kind], html("b", null, marks.length)),
      ),
      survey.scores.length > 0 && html("p", null, this.match.score_title, html("br"), this.match.ranking),
      chances && html("p", null, chances.title, chances.wins && ",\u00a0%"),
    );
    this.#draw();
  }

  /** The nearest marked step in that direction, 1 or -1, if there is one. */
  markFrom(step, direction) {
    const steps = Object.values(this.#survey.marks).flatMap((marks) => marks.map((mark) => mark.step));
    return steps.filter((other) => (other - step) * direction > 0).sort((a, b) => (a - b) * direction)[0];
  }

  point(step) {
    this.slider.value = this.#step = step;
    fill(this.#figures, this.#chances?.figures(step));
    if (!this.#width) return;
    const x = this.#x(step);
    const height = this.#height();
    fill(
      this.#cursor,
      svg("rect", { class: "ahead", x, width: Math.max(0, this.#width - x), height: this.#chancesTop() }),
      svg("line", { class: "cursor", x1: x, x2: x, y2: height }),
      this.#survey.scores[step]?.map((score, seat) => glyph(seat, x, this.#y(score), 0.5)),
    );
  }

  #rows = () => Object.entries(this.#survey.marks).filter(([, marks]) => marks.length);
  #chancesTop = () => this.#rows().length * ROW + (this.#survey.scores.length ? CHART : this.#chances ? 0 : ROW);
  #height = () => this.#chancesTop() + (this.#chances ? CHART : 0);
  #x = (step) => LEFT + ((this.#width - LEFT - RIGHT) * step) / Math.max(1, this.#last);
  #rule = (y) => svg("line", { class: "rule", x1: LEFT, x2: this.#width - RIGHT, y1: y, y2: y });

  #draw() {
    if (!this.#width || !this.#survey) return;
    const rows = this.#rows().map(([, marks], row) => {
      const y = (row + 0.5) * ROW;
      const roomy = marks.length * PIXELS_FOR_A_SHAPE < this.#width;
      const tick = (seat, x) => svg("line", { class: ["tick", seatClass(seat)], x1: x, x2: x, y1: y - 4, y2: y + 4 });
      return [this.#rule(y), marks.map(({ step, seat }) => (roomy ? glyph(seat, this.#x(step), y, 0.4) : tick(seat, this.#x(step))))];
    });
    this.#drawing.setAttribute("height", this.#height());
    fill(this.#drawing, rows, this.#chart(rows.length * ROW), this.#chanceChart(), this.#cursor);
    this.point(this.#step);
  }

  #chanceChart() {
    if (!this.#chances) return null;
    const y = (share) => this.#chancesTop() + 10 + (CHART - 18) * (1 - share);
    const [shapes, ...labels] = this.#chances.draw(this.#x, y);
    return [labels.map((label, share) => [this.#rule(y(share)), svg("text", { x: LEFT - 7, y: y(share) + 3, "text-anchor": "end" }, label)]), shapes];
  }

  #chart(top) {
    const { scores } = this.#survey;
    if (!scores.length) return !this.#chances && this.#rule(top + ROW / 2);
    const low = Math.floor(scores.reduce((least, row) => Math.min(least, ...row), 0));
    const high = Math.ceil(scores.reduce((most, row) => Math.max(most, ...row), low + 1));
    this.#y = (score) => top + 10 + ((CHART - 18) * (high - score)) / (high - low);
    const levels = [low, high].flatMap((score) => [
      this.#rule(this.#y(score)),
      svg("text", { x: LEFT - 7, y: this.#y(score) + 3, "text-anchor": "end" }, score),
    ]);
    const lines = scores[0].map((first, seat) => {
      let path = `M${LEFT} ${this.#y(first)}`;
      scores.forEach((row, step) => {
        if (step && row[seat] !== scores[step - 1][seat]) path += `H${this.#x(step).toFixed(1)}V${this.#y(row[seat]).toFixed(1)}`;
      });
      return svg("path", { class: ["series", seatClass(seat)], d: `${path}H${this.#x(this.#last)}` });
    });
    return [levels, lines];
  }
}
