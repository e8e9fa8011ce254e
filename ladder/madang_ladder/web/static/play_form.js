// In the form that starts a practice match, offers only the numbers of seats that the chosen variant is for.

function offerSeats(variant) {
  const playable = variant.selectedOptions[0].dataset.seats.split(" ");
  const seats = variant.form.elements.players;
  for (const option of seats.options) option.disabled = !playable.includes(option.value);
  const distance = (count) => Math.abs(count - seats.value);
  [seats.value] = playable.toSorted((a, b) => distance(a) - distance(b));
}

for (const variant of document.querySelectorAll("select[name=preset]:has([data-seats])")) {
  variant.addEventListener("change", () => offerSeats(variant));
  // After the Back button, the browser puts the earlier choices back.
  addEventListener("pageshow", () => offerSeats(variant));
  offerSeats(variant);
}
