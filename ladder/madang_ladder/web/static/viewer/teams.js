// Who plays with whom, in which role, and which side won.

import { html } from "./dom.js";

/** The seats of each team. */
export const members = (teams) => [...new Set(teams)].map((team) => [...teams.keys()].filter((seat) => teams[seat] === team));

export const joined = (parts, word) => parts.map((part, at) => (at ? [word, part] : part));

/** A line above the board. Null for a game with neither partners nor roles. */
export function sides({ teams = [], roles = [] }, who) {
  const groups = members(teams);
  if (groups.length === teams.length && !roles.length) return null;
  const named = (seat) => html("span", null, who(seat), roles[seat] && ` (${roles[seat]})`);
  const line = joined(groups.map((seats) => joined(seats.map(named), " and ")), html("b", null, " against "));
  return html("p", { class: "sides soft" }, line, groups.length === 1 && teams.length > 1 && " play together");
}

/** The headline of a finished match. Null if the seats are all rivals. */
export function teamResult(result, teams, who) {
  const groups = members(teams ?? []);
  if (groups.length !== 1 && groups.every((seats) => seats.length === 1)) return null;
  const stayed = groups.filter((seats) => !seats.some((seat) => result[seat].forfeited));
  if (groups.length === 1) {
    const scores = [...new Set(result.map(({ score }) => score))];
    return stayed.length ? `Final score: ${scores.join(", ")}` : "Lost by a forfeit";
  }
  const first = stayed.filter(([seat]) => result[seat].rank === 1);
  if (!first.length) return "Every side forfeited";
  if (first.length > 1) return `${first.length} sides share first place`;
  return [joined(first[0].map(who), " and "), first[0].length > 1 ? " win" : " wins"];
}
