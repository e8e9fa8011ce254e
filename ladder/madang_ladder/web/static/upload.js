// Sends a bot's file as it is, with a progress bar, and goes on to the page of its check.

import { complain } from "./requests.js";

const form = document.getElementById("upload-form");
const bar = form.querySelector("progress");
const button = form.querySelector("button");

function fail(message) {
  Object.assign(bar, { hidden: true, value: 0 });
  button.disabled = false;
  complain(new Error(message));
}

button.disabled = false;
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [file] = form.elements.file.files;
  const most = Number(form.dataset.most);
  if (file.size > most) return fail(`${file.name} is larger than the limit of ${form.dataset.limit}. Leave out what the bot does not need.`);
  const query = new URLSearchParams([...new FormData(form)].filter(([name]) => name !== "file"));
  query.set("file", file.name);
  // fetch cannot tell how much has been sent.
  const request = new XMLHttpRequest();
  request.open("POST", `/account/upload?${query}`);
  request.setRequestHeader("X-CSRF-Token", form.dataset.csrf);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onerror = () => fail("The upload broke off. If you chose a folder, zip it first.");
  request.onload = () =>
    request.response?.url ? location.assign(request.response.url) : fail(request.response?.error ?? `The server answered ${request.status}.`);
  document.getElementById("trouble").hidden = true;
  button.disabled = true;
  bar.hidden = false;
  request.send(file);
});
// Also on coming back from the next page.
addEventListener("pageshow", () => {
  bar.hidden = true;
  button.disabled = false;
});
