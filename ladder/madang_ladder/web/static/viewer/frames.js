// The frames of a match, as replay_frames.py sends them, and what each view shows of them.
// A view is "open", "spectator", or a seat's number.

import { members } from "./teams.js";

/** `[value]` replaces, null removes, and anything else holds patches by key or index. What is unchanged is shared. */
function patched(old, patch) {
  if (Array.isArray(patch)) return patch[0];
  const result = Array.isArray(old) ? [...old] : { ...old };
  for (const [key, inner] of Object.entries(patch)) {
    if (inner === null) delete result[key];
    else result[key] = patched(old?.[key], inner);
  }
  return result;
}

export class Frames {
  #frames = [];

  get last() {
    return this.#frames.length - 1;
  }

  append(frames) {
    for (const { patch, events, moves, forfeits = [] } of frames) {
      this.#frames.push({ picture: patched(this.#frames.at(-1)?.picture, patch), events, moves, forfeits });
    }
  }

  seen(step, view) {
    const { picture, events, moves, forfeits } = this.#frames[step];
    const open = view === "open";
    const seat = typeof view === "number" ? view : null;
    return {
      table: { ...picture.table, ...picture.seats?.[seat] },
      layout: picture.layout && patched(picture.layout, picture.layout_patches?.[view] ?? {}),
      secrets: open ? picture.secrets : null,
      scores: open ? picture.open_scores : picture.scores,
      toAct: picture.to_act,
      events: events.filter(({ only }) => open || only === null || only === seat),
      moves: moves.map((move) => (open || move.seat === seat ? move : { ...move, action: null })),
      forfeits,
    };
  }

  /** Every step's scores, and the moments to mark, by kind. */
  survey(view, lowestWins, teams) {
    const marks = { lie: [], caught: [], "wrong-call": [], strike: [], forfeit: [], lead: [] };
    const scores = [];
    const sides = members(teams);
    let leader = null;
    for (let step = 0; step <= this.last; step++) {
      const frame = this.seen(step, view);
      for (const [kind, seat] of frame.events.flatMap((event) => event.marks)) marks[kind].push({ step, seat });
      for (const { seat, reason } of frame.moves) {
        if (reason === "late" || reason === "illegal") marks.strike.push({ step, seat });
      }
      for (const seat of frame.forfeits) marks.forfeit.push({ step, seat });
      if (!frame.scores) continue;
      scores.push(frame.scores);
      const totals = sides.map((seats) => seats.reduce((sum, seat) => sum + frame.scores[seat], 0) / seats.length);
      const best = (lowestWins ? Math.min : Math.max)(...totals);
      const seat = sides[totals.indexOf(best)]?.[0];
      if (totals.indexOf(best) !== totals.lastIndexOf(best) || seat === leader) continue;
      if (leader !== null) marks.lead.push({ step, seat });
      leader = seat;
    }
    return { scores, marks };
  }
}
