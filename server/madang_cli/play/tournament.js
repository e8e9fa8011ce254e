// Each replay is a whole page, which the report holds as gzip in base64. This gives each an address.
const pages = JSON.parse(document.getElementById("pages").textContent);
for (const [match, packed] of Object.entries(pages)) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const page = await new Response(unpacked, { headers: { "Content-Type": "text/html" } }).blob();
  const address = URL.createObjectURL(page);
  for (const link of document.querySelectorAll(`a[data-match="${match}"]`)) link.href = address;
}
