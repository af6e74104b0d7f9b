// The box searches at each keystroke, and the arrows lead from it to the hits.

import { address, routeOf } from "./addresses.js";
import { byId } from "./dom.js";
import { go, refine } from "./router.js";

const box = byId("query");
let searching = Promise.resolve();

export function startSearchBox() {
  box.addEventListener("input", (event) => event.isComposing || search());
  box.addEventListener("compositionend", search);
  box.addEventListener("keydown", leaveBox);
}

export function showQuery({ parameters }) {
  if (box.value !== (parameters.q ?? "")) box.value = parameters.q ?? "";
}

/** One search is one entry in the browser's history, however many keystrokes it took. */
function search() {
  const q = box.value;
  const isRefining = routeOf().page === "search";
  searching = isRefining ? refine({ q }, { replace: true }) : go(address("/search", { q }));
}

const hits = () => [...document.querySelectorAll(".hit-title")];

async function leaveBox(event) {
  if (event.isComposing) return;
  if (event.key === "Escape") {
    event.preventDefault();
    return byId("main").focus();
  }
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  if (routeOf().page !== "search") return search();
  await searching; // or a quick Enter would open a hit of the query before
  hits()[0]?.[event.key === "Enter" ? "click" : "focus"]();
}
