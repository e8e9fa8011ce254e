// The part of an address after "#" holds a replay's step and view. A browser never sends it, so it is carried along here.

const link = document.querySelector('.masthead a[href*="next="]');
for (const kind of ["click", "auxclick", "contextmenu"]) {
  link?.addEventListener(kind, () => {
    link.hash = location.hash;
  });
}

const next = document.querySelector("input[name=next]");
if (next && location.hash && !next.value.includes("#")) {
  next.value += location.hash;
  const provider = document.getElementById("with-provider");
  if (provider) provider.search = new URLSearchParams({ next: next.value });
}
