// Finds a bot in a long table: by a search, or by a jump to one's own row.

import { onEachPage } from "./fresh.js";

const folded = (text) => text.normalize("NFKC").toLowerCase().trim();
const isOwn = (row) => document.body.dataset.owners.split("/").includes(row.dataset.owner);

function filter(page) {
  const finder = page.querySelector(".finder");
  if (!finder) return;
  const wanted = folded(document.querySelector(".finder input")?.value ?? "");
  const rows = [...finder.closest("section").querySelectorAll("tr[data-owner]")];
  for (const row of rows) row.hidden = !folded(row.querySelector(".bot").textContent).includes(wanted);
  finder.hidden = false;
  finder.querySelector("button").hidden = !rows.some(isOwn);
  finder.querySelector("output").textContent = rows.every((row) => row.hidden) ? "No bot here has that name." : "";
}

onEachPage((page) => {
  for (const row of page.querySelectorAll("[data-owner]")) row.classList.toggle("own", isOwn(row));
  filter(page);
});

document.addEventListener("input", (event) => event.target.closest(".finder") && filter(document));

document.addEventListener("click", (event) => {
  const finder = event.target.closest(".finder button")?.closest(".finder");
  if (!finder) return;
  finder.querySelector("input").value = "";
  filter(document);
  const row = finder.closest("section").querySelector("tr.own");
  row.scrollIntoView({ block: "center" });
  row.querySelector("a").focus({ preventScroll: true });
});
