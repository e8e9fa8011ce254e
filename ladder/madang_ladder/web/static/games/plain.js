// Any game, as lists of what its views hold.

function value(scene, data) {
  const { html } = scene;
  if (data === null || data === "") return "none";
  if (typeof data === "boolean") return data ? "yes" : "no";
  if (typeof data !== "object") return String(data);
  const entries = Object.entries(data);
  if (!entries.length) return "none";
  if (Array.isArray(data) && data.every((item) => typeof item !== "object")) return data.join(", ");
  return html("dl", null, entries.map(([key, item]) => [html("dt", null, key.replaceAll("_", " ")), html("dd", null, value(scene, item))]));
}

export function draw(scene) {
  const { html, who, names, table, secrets, scores, result } = scene;
  const seat = (_, number) => {
    const score = result?.[number].score ?? scores?.[number];
    return html("span", { "data-seat": number }, who(number), " ", score !== undefined && html("b", { class: "figure" }, score), " ", scene.place(number));
  };
  return html(
    "div",
    { class: "plain panel" },
    result && html("h2", null, scene.winners()),
    html("div", { class: "seats" }, names.map(seat)),
    html("h3", null, "The table"),
    value(scene, table),
    secrets && [html("h3", null, "Hidden"), value(scene, secrets)],
  );
}
