// Conveniences on every page. The pages work without them.

import { onEachPage } from "./fresh.js";
import "./standings.js";
import { html } from "./viewer/dom.js";

onEachPage((page) => {
  for (const command of navigator.clipboard ? page.querySelectorAll(".command") : []) {
    const copy = async () => {
      await navigator.clipboard.writeText(button.parentElement.querySelector("pre").textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    };
    const button = html("button", { type: "button", onclick: copy }, "Copy");
    command.append(button);
  }
});
