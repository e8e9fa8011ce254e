// A Madang bot. It reads one JSON message a line, and answers each turn with play, in bot.js.
import { createInterface } from "node:readline";
import { play } from "./bot.js";

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  // The other kinds, such as match_start and match_end, need no answer.
  const { turn } = JSON.parse(line);
  if (turn) {
    const { action, note } = await play(turn);
    console.log(JSON.stringify({ turn_id: turn.turn_id, action, note }));
  }
}
