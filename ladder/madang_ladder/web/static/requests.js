/** The JSON at a URL. A refusal is thrown with the server's own words. */
export async function json(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { Accept: "application/json", ...options.headers } }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

export function complain(error) {
  const notice = document.getElementById("trouble");
  notice.textContent = error.message;
  notice.hidden = false;
  document.querySelector("#viewer > .empty")?.remove();
}
