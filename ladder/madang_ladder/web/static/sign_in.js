// A browser keeps the part after "#" when it is sent here, but never tells the server. It holds a replay's step and view.

const next = document.querySelector("input[name=next]");
if (location.hash && !next.value.includes("#")) {
  next.value += location.hash;
  const link = document.getElementById("with-provider");
  if (link) link.search = new URLSearchParams({ next: next.value });
}
