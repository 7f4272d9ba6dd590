import { byId, recall, remember } from "./elements.js";

// The owner's place is a card or a file and a distance from it, since what lies above may have another height next time.
let current;

history.scrollRestoration = "manual";
addEventListener("scrollend", note);
addEventListener("pagehide", note);
addEventListener("click", note, { capture: true });

function note() {
  if (!current) return;
  const anchor = scrollY > 0 && [...document.querySelectorAll("main :is(.card, .file)")].find((each) => each.getBoundingClientRect().bottom > 0);
  remember(`place/${current}`, anchor ? { id: anchor.id, top: anchor.getBoundingClientRect().top } : null);
}

/** Stops noting the place, while the page is drawn anew. */
export function leavePlace() {
  current = undefined;
}

export function returnToPlace(name) {
  const place = recall(`place/${name}`);
  const anchor = place && byId(place.id);
  scrollTo(0, anchor ? scrollY + anchor.getBoundingClientRect().top - place.top : 0);
  current = name;
}

/** Notes the place now, and stops, for a redraw of the same view. */
export function holdPlace() {
  note();
  leavePlace();
}
