// The goal in one line, which opens to the rules and this match's options.

import { html } from "./dom.js";

function option({ name, value, help, usual }) {
  const changed = value !== usual && html("span", { class: "tag warn" }, `usually ${usual || "empty"}`);
  return [html("dt", null, html("code", null, `${name}=${value}`), " ", changed), html("dd", null, help)];
}

export function guide({ goal, summary, rules_html, options }) {
  const rules = html("div", { class: "rule-text" });
  // The one thing that is parsed. The server made it from the game's Markdown, in which HTML stays text.
  rules.innerHTML = rules_html;
  const changedFirst = options.toSorted((one, other) => (one.value === one.usual) - (other.value === other.usual));
  return html(
    "details",
    { class: "guide panel" },
    html("summary", null, html("b", null, "Goal and rules"), " ", goal),
    html(
      "div",
      { class: "columns" },
      html("div", null, html("h2", null, "Rules"), html("p", { class: "soft" }, summary), rules_html ? rules : html("p", null, "This game brings no text of its rules.")),
      options.length > 0 && html("div", null, html("h2", null, "This match's options"), html("dl", null, changedFirst.map(option))),
    ),
  );
}
