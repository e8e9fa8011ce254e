// Sends a bot's file as it is, with a progress bar, and goes on to the page of its check.

import { complain } from "./requests.js";
import { html } from "./viewer/dom.js";

const form = document.getElementById("upload-form");
const bar = form.querySelector("progress");
const button = form.querySelector("button");

function fail(message, way = null) {
  Object.assign(bar, { hidden: true, value: 0 });
  button.disabled = false;
  complain(new Error(message), way);
}

const { name: botName, ladder } = form.elements;
const showTerms = () => (document.getElementById("terms").textContent = ladder.selectedOptions[0].dataset.terms);
ladder.addEventListener("change", showTerms);
// A fix belongs in its bot's own ladder, unless the author has chosen another.
let picked = false;
ladder.addEventListener("input", () => (picked = true));
botName.addEventListener("input", () => {
  const own = [...botName.list.options].find(({ value }) => value.toLowerCase() === botName.value.trim().toLowerCase());
  if (!own || picked) return;
  ladder.value = own.dataset.ladder;
  showTerms();
});

/** Opening this page anew leads through signing in, if that is needed. With `after`, it is never the present address. */
function wayBack(status) {
  const href = `${form.dataset.page}?${new URLSearchParams({ bot: botName.value, ladder: ladder.value, after: status })}#upload`;
  const words = { 401: "Sign in, and come back here", 403: "Open this form again" }[status];
  return words && html("a", { href }, words);
}

button.disabled = false;
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [file] = form.elements.file.files;
  const most = Number(form.dataset.most);
  if (file.size > most) return fail(`${file.name} is larger than the limit of ${form.dataset.limit}. Leave out what the bot does not need.`);
  const query = new URLSearchParams([...new FormData(form)].filter(([name]) => name !== "file"));
  query.set("file", file.name);
  // After a lost answer, the same file from the same page makes no second version.
  query.set("once", `${form.dataset.once}-${file.size}-${file.lastModified}`);
  // fetch cannot tell how much has been sent.
  const request = new XMLHttpRequest();
  request.open("POST", `${form.action}?${query}`);
  request.setRequestHeader("X-CSRF-Token", form.dataset.csrf);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onerror = () => fail("The upload broke off. Press Upload to send it again; it counts once. If you chose a folder, zip it first.");
  request.onload = () =>
    request.response?.url ? location.assign(request.response.url) : fail(request.response?.error ?? `The server answered ${request.status}.`, wayBack(request.status));
  document.getElementById("trouble").hidden = true;
  button.disabled = true;
  bar.hidden = false;
  request.send(file);
});
// Also on coming back from the next page.
addEventListener("pageshow", () => {
  bar.hidden = true;
  button.disabled = false;
  showTerms();
});
