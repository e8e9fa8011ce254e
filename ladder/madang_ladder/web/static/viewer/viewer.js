// The viewer: one for replays, live matches and a person's own seat. A game's module only draws the board.

import { askForChances, Chances } from "./chances.js";
import { Controls } from "./controls.js";
import { Detail } from "./detail.js";
import { fill, html, ordinal, svg } from "./dom.js";
import { Frames } from "./frames.js";
import { guide } from "./guide.js";
import { drawLayout } from "./layout.js";
import { Log } from "./log.js";
import { Review } from "./review.js";
import { Seats, seatClass, shape } from "./seats.js";
import { sides, teamResult } from "./teams.js";
import { Timeline } from "./timeline.js";

const STEP_MS = 1000;
const RECENT_STEPS = 4;
// Browsers limit how often a page may change its address.
const REMEMBER_MS = 350;

export class Viewer {
  step = 0;
  playing = false;
  /** Called after each drawing. */
  onShow = () => {};
  /** Called when a drawing reaches the last step of a finished match, by playing or by a jump. */
  onEnd = () => {};
  /** While a person has a choice: whether it `allows` an action, and how to `play` one. Else null. */
  offer = () => null;
  #frames = new Frames();
  #result = null;
  #verdict = [];
  #chances = null;
  #chanceNote = null;
  #ended = false;
  #closed = new AbortController();
  #addressed = false;
  #timer = null;
  #rememberTimer = null;
  #board = html("div", { class: "board", tabindex: -1 });
  #views = html("div", { role: "group", "aria-label": "View" });
  #viewing = html("p", { class: "viewing" });
  #spoken = html("p", { class: "unseen", "aria-live": "polite" });

  /** `match` is a heading from replay_frames.py with its first frames, and with its result if it is over. */
  constructor(root, match, game, view = match.only_seat ?? (match.result ? "open" : "spectator")) {
    Object.assign(this, { root, match, game, view });
    const go = (step) => this.go(step);
    this.seats = new Seats(match.bots);
    this.timeline = new Timeline(match, go);
    this.log = new Log(this.seats, go, game.unsaid);
    this.detail = new Detail(this.seats);
    const told = (step) => this.log.said(this.#frame(step)).filter(({ only }) => only === null).map(({ text }) => this.seats.words(text));
    const visit = (step) => {
      this.go(step);
      this.#board.scrollIntoView({ block: "nearest" });
    };
    this.review = new Review(this.seats, visit, told);
    this.controls = new Controls(this);
    this.prompt = html("div", { hidden: "" });
    root.className = "viewer";
    fill(
      root,
      guide(match.guide),
      html("div", { class: "stage" }, sides(match, this.seats.who), this.#board, this.prompt, this.controls.element, this.timeline.element),
      html("div", { class: "side" }, this.#views, this.#viewing, this.log.element, this.detail.element, this.#spoken),
      this.review.element,
    );
    // After a click, Space must play and not press that button again. A key's click has no `detail`.
    const release = ({ detail, target }) => detail > 0 && !target.closest(".board, .prompt") && target.closest("button, summary")?.blur();
    root.addEventListener("click", release, { signal: this.#closed.signal });
    this.load(match);
  }

  get last() {
    return this.#frames.last;
  }

  get over() {
    return this.#result !== null;
  }

  /** Takes the whole match anew, as when a live one has ended, and keeps the step and the view. */
  load({ frames, result, verdict = [] }) {
    this.#verdict = verdict;
    this.#frames = new Frames();
    this.#frames.append(frames);
    this.#result = result ?? null;
    this.step = Math.min(this.step, this.last);
    this.root.dataset.state = this.over ? "over" : "in-play";
    this.detail.element.hidden = this.#views.hidden = !this.over;
    this.#offerViews();
    this.setView(this.view);
    this.#wait();
  }

  append(frames) {
    this.#frames.append(frames);
    this.#survey();
    this.show();
    this.#wait();
  }

  takeKeys() {
    document.addEventListener("keydown", this.controls.onKey, { signal: this.#closed.signal });
  }

  /** Stops for good, and lets go of the keys and the address, so that another viewer can take its place. */
  close() {
    this.playing = this.#addressed = false;
    this.#closed.abort();
  }

  /** Has the server work out the winning chances of a finished match, and shows them when they come. */
  askForChances(url) {
    askForChances(url, (answer) => {
      if (this.#closed.signal.aborted) return false;
      this.showChances(answer, answer.retry && html("button", { onclick: () => this.askForChances(url) }, "Try again"));
      return true;
    });
  }

  showChances(answer, retry = null) {
    const note = answer.wait ?? answer.why_not;
    if (answer.wait && this.#chanceNote?.[0] === note) return;
    this.#chanceNote = note && [note, retry];
    this.#chances = note ? null : new Chances(answer, this.match.teams, this.seats.who);
    this.#survey();
    this.timeline.point(this.step);
  }

  /** Goes to the step and the view that the address names, now and whenever it changes. */
  followAddress() {
    const follow = (address) => {
      const asked = new URLSearchParams(new URL(address).hash.slice(1));
      if (!asked.has("step") && !asked.has("view")) return;
      const views = this.#allViews();
      const view = views.find((view) => String(view) === asked.get("view")) ?? views[0];
      if (view !== this.view) this.setView(view);
      this.go(asked.get("step") === "end" ? Infinity : Number.parseInt(asked.get("step")) || 0);
    };
    this.#addressed = true;
    this.controls.link.hidden = false;
    addEventListener("hashchange", ({ newURL }) => follow(newURL), { signal: this.#closed.signal });
    follow(location.href);
  }

  remember() {
    const address = `#step=${this.step}${this.view === "open" ? "" : `&view=${this.view}`}`;
    if (this.#addressed && address !== location.hash) history.replaceState(null, "", address);
  }

  go(step) {
    const from = this.step;
    // Going to the end of a match in play means following it from there.
    this.playing = step === Infinity && !this.over;
    this.step = Math.max(0, Math.min(this.last, step));
    this.show(this.step === from + 1);
    this.#rememberSoon();
    const words = this.#frame().events.map(({ text, rule }) => [this.seats.words(text), " ", rule && `${rule} `]);
    fill(this.#spoken, words, this.over && this.step === this.last && this.#why());
  }

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.over && this.step === this.last) this.step = 0;
    this.show();
    this.#rememberSoon();
    this.#wait();
  }

  setView(view) {
    this.view = view;
    this.#allViews().forEach((other, at) => this.#views.children[at].setAttribute("aria-pressed", other === view));
    const words = { open: "Every card is open.", spectator: "Only what every seat knows." }[view];
    fill(this.#viewing, words ?? ["The view of ", this.seats.who(view), "."]);
    this.log.clear();
    this.#survey();
    this.show();
  }

  nextView() {
    const views = this.#allViews();
    if (this.over) this.#choose(views[(views.indexOf(this.view) + 1) % views.length]);
  }

  /** What a game's module draws from. docs/web.md describes it. */
  scene(moving = false) {
    const first = Math.max(0, this.step - RECENT_STEPS + 1);
    const recent = Array.from({ length: this.step - first + 1 }, (_, at) => this.#frame(first + at));
    const animated = moving && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const result = this.step === this.last ? this.#result : null;
    const { who, words, names } = this.seats;
    return {
      ...recent.at(-1),
      recent,
      options: this.match.options,
      seat: typeof this.view === "number" ? this.view : null,
      result,
      offer: this.offer(),
      names,
      html,
      svg,
      who,
      words,
      shape,
      seatClass,
      teams: this.match.teams,
      roles: this.match.roles,
      place: (seat) => result && (result[seat].forfeited || new Set(this.match.teams).size !== 1) && place(result[seat]),
      winners: () => teamResult(result, this.match.teams, who) ?? winners(result, who),
      animate: (element, keyframes) => {
        if (animated) element.animate(keyframes, { duration: Math.min(450, this.#pause() * 0.7), easing: "ease-out" });
        return element;
      },
    };
  }

  show(moving = false) {
    const scene = this.scene(moving);
    const hadFocus = this.#board.contains(document.activeElement);
    fill(this.#board, scene.layout?.parts ? drawLayout(scene, this.#board) : this.game.draw(scene));
    if (hadFocus) this.#board.focus({ preventScroll: true });
    // In a match in play the log keeps pace with the board, or it would tell what is coming.
    this.log.extend(this.over ? this.last : this.step, (step) => this.#frame(step));
    this.log.point(this.step);
    this.timeline.point(this.step);
    this.controls.show(this.step, this.last, this.playing);
    this.detail.show(this.step, this.#frame().moves);
    const [ended, endedBefore] = [scene.result !== null, this.#ended];
    fill(this.timeline.atStep, ended && html("p", { class: "why" }, this.#why()), this.log.asides(this.#frame()));
    this.root.dataset.step = this.step;
    this.#ended = ended;
    this.onShow();
    if (ended && !endedBefore) this.onEnd();
  }

  #frame = (step = this.step) => this.#frames.seen(step, this.view);
  #allViews = () => (Number.isInteger(this.match.only_seat) ? [this.match.only_seat] : ["open", "spectator", ...this.match.bots.keys()]);
  #why = () => this.seats.words(this.#verdict.join(" "));
  #pause = () => (this.game.pace?.(this.#frame()) ?? STEP_MS) / this.controls.speed;

  #survey() {
    const survey = this.#frames.survey(this.view, this.match.lowest_wins, this.match.teams);
    const chances = this.#chances?.fits(this.view) ? this.#chances : null;
    const unfit = this.#chances && "Winning chances are shown with all cards open, since they use what the seat to move knew.";
    survey.marks.turn = chances?.turningPoints() ?? [];
    this.timeline.show(survey, this.last, chances);
    fill(this.timeline.method, chances?.method() ?? unfit ?? this.#chanceNote);
    if (this.over) this.review.show(this.#why(), chances, survey.marks.lead);
  }

  #choose(view) {
    this.setView(view);
    this.remember();
  }

  /** At once, or else when the pause after the last change is over. */
  #rememberSoon() {
    if (this.#rememberTimer !== null) return;
    const { step } = this;
    this.remember();
    this.#rememberTimer = setTimeout(() => {
      this.#rememberTimer = null;
      if (step !== this.step) this.#rememberSoon();
    }, REMEMBER_MS);
  }

  #offerViews() {
    const button = (view) => {
      const words = { open: "All open", spectator: "Spectator" }[view];
      const label = words ?? `View of ${this.seats.names[view]}`;
      return html("button", { class: words && "worded", "aria-label": label, title: label, onclick: () => this.#choose(view) }, words ?? this.seats.who(view));
    };
    this.#views.className = this.match.bots.length > 5 ? "views many" : "views";
    fill(this.#views, this.#allViews().map(button));
  }

  /** While playing, shows the next step after a pause, once there is one. */
  #wait() {
    if (this.#timer !== null || !this.playing) return;
    if (this.step === this.last) {
      if (this.over) this.toggle();
      return;
    }
    this.#timer = setTimeout(() => {
      this.#timer = null;
      if (!this.playing) return;
      this.step = Math.min(this.last, this.step + 1);
      this.show(true);
      this.#rememberSoon();
      this.#wait();
    }, this.#pause());
  }
}

const place = ({ rank, forfeited }) =>
  html("span", { class: ["place", rank === 1 && !forfeited && "first"], "data-rank": rank }, forfeited ? "forfeit" : ordinal(rank));

function winners(result, who) {
  const seats = [...result.keys()].filter((seat) => result[seat].rank === 1 && !result[seat].forfeited);
  if (!seats.length) return "Every seat forfeited";
  if (seats.length > 2) return `${seats.length} seats share first place`;
  return seats.length === 1 ? [who(seats[0]), " wins"] : [who(seats[0]), " and ", who(seats[1]), " share first place"];
}
