// The part of an address after "#" holds a replay's step and view. A browser never sends it, so it is carried along here.

const withHash = (address) => (address.includes("#") ? address : address + location.hash);

for (const kind of ["click", "auxclick", "contextmenu"]) {
  document.addEventListener(kind, (event) => {
    const link = event.target.closest('a[href*="next="]');
    if (link?.closest(".masthead")) link.hash = location.hash;
    if (link?.id === "with-provider") link.search = new URLSearchParams({ next: withHash(new URLSearchParams(link.search).get("next")) });
  });
}

document.addEventListener("submit", (event) => {
  const next = event.target.querySelector("input[name=next]");
  if (next) next.value = withHash(next.value);
});
