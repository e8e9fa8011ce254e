// How a seat looks wherever it is named: a shape, a colour and a name that no other seat has.

import { html, svg } from "./dom.js";

const SHAPES = [
  "M0-9a9 9 0 1 0 .01 0z",
  "M-8-8H8V8H-8z",
  "M0-9.5 10 8.5H-10z",
  "M0-10.5 10.5 0 0 10.5-10.5 0z",
  "M0-10.5 3.2-3.6 10.7-2.7 5.2 2.5 6.6 10 0 6.3-6.6 10-5.2 2.5-10.7-2.7-3.2-3.6z",
  "M-3.5-10h7v6.5H10v7H3.5V10h-7V3.5H-10v-7h6.5z",
  "M0 10 10-8H-10z",
  "M0-9.5a9.5 9.5 0 1 0 .01 0zM0-4.5a4.5 4.5 0 1 1-.01 0z",
  "M-9-9H9L2.5 0 9 9H-9L-2.5 0z",
  "M0 9.5-8.3 1A5.4 5.4 0 1 1 0-5.7 5.4 5.4 0 1 1 8.3 1z",
  "M-10 6a10 12 0 0 1 20 0z",
  "M-9-9H1L10 0 1 9H-9L-2 0z",
];

export const seatClass = (seat) => `s${seat % SHAPES.length}`;
export const seatPath = (seat) => SHAPES[seat % SHAPES.length];

export const shape = (seat) =>
  svg("svg", { class: ["shape", seatClass(seat)], viewBox: "-10 -10 20 20", "aria-hidden": "true" }, svg("path", { d: seatPath(seat) }));

export class Seats {
  constructor(bots) {
    const twice = (bot) => bots.indexOf(bot) !== bots.lastIndexOf(bot);
    this.names = bots.map((bot, seat) => (twice(bot) ? `${bot} (${seat})` : bot));
  }

  who = (seat) => html("span", { class: "who", title: `Seat ${seat}: ${this.names[seat]}` }, shape(seat), this.names[seat]);

  /** An event's words, in which the server left a place for each seat. */
  words = (text) => text.split(/\ue000(\d+)\ue001/).map((part, at) => (at % 2 ? this.who(Number(part)) : part));
}
