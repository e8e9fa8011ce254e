import { fill, html } from "./viewer/dom.js";

/** The JSON at a URL. A refusal is thrown with the server's own words. */
export async function json(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { Accept: "application/json", ...options.headers } }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
  return body;
}

/** A button that calls `retry`. Where the session has ended, it reloads the page, which leads through signing in. */
export function tryAgain(error, retry) {
  if (error.status === 401) return html("button", { type: "button", onclick: () => location.reload() }, "Sign in");
  return html("button", { type: "button", onclick: retry }, "Try again");
}

export function complain(error, way = null) {
  const notice = document.getElementById("trouble");
  fill(notice, error.message, way && [" ", way]);
  notice.hidden = false;
  document.querySelector("#viewer > .empty")?.remove();
}
