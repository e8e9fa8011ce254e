// Conveniences on every page. The pages work without them.

import { html } from "./viewer/dom.js";

const REFRESH_MS = 3000;

for (const command of navigator.clipboard ? document.querySelectorAll(".command") : []) {
  const copy = async () => {
    await navigator.clipboard.writeText(command.querySelector("pre").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const button = html("button", { type: "button", onclick: copy }, "Copy");
  command.append(button);
}

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

function markOwnRows(root) {
  for (const row of root.querySelectorAll("[data-owner]")) row.classList.toggle("own", row.dataset.owner === document.body.dataset.user);
  return root;
}
markOwnRows(document);

// A part marked data-fresh follows the server, for as long as the server marks it so. Its value is the pause in ms.
async function refresh() {
  const parts = [...document.querySelectorAll("[data-fresh]")];
  if (!parts.length) return;
  await new Promise((done) => setTimeout(done, Number(parts[0].dataset.fresh) || REFRESH_MS));
  const ask = () => fetch(location.href, { headers: { "X-Refresh": "1" } }).then((response) => response.ok && response.text());
  const text = !document.hidden && (await ask().catch(() => null));
  if (text) {
    const page = markOwnRows(new DOMParser().parseFromString(text, "text/html"));
    for (const part of parts) {
      const fresh = page.getElementById(part.id);
      // What someone is about to click or copy stays where it is.
      const busy = part.querySelector(":is(a, button):hover, :focus") || (!getSelection().isCollapsed && getSelection().containsNode(part, true));
      if (fresh && !busy && !fresh.isEqualNode(part)) part.replaceWith(fresh);
    }
  }
  refresh();
}
refresh();
