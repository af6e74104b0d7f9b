// What keeps the store from answering for its sources: a word in the bar, and a banner under it.

import { address } from "./addresses.js";
import { byId, h } from "./dom.js";
import { advice, badge, message } from "./parts.js";

const [button, banner] = [byId("health"), byId("problem")];
let drawn;
let announced = new Set();

export function startTroubles() {
  button.addEventListener("click", () => unfold(banner.hidden));
}

export function showTroubles(all) {
  const troubles = all.filter(({ topic }) => topic !== "empty"); // which each page says itself
  if (JSON.stringify(troubles) === drawn) return; // or a screen reader would repeat it
  drawn = JSON.stringify(troubles);
  const hide = h("button", { onclick: () => (unfold(false), button.focus()) }, "Hide");
  banner.replaceChildren(...(troubles.length ? [h("ul", {}, troubles.map(row)), hide] : []));
  button.hidden = !troubles.length;
  button.textContent = troubles[0]?.topic;
  for (const each of [button, banner]) each.dataset.kind = kindOf(troubles[0] ?? {});
  // Each edit and each typed command makes a store stale, which is no reason to interrupt.
  const grave = troubles.filter(({ topic }) => topic !== "stale").map(({ message }) => message);
  if (grave.some((text) => !announced.has(text))) unfold(true);
  else if (!troubles.length || (announced.size && !grave.length)) unfold(false);
  announced = new Set(grave);
}

const kindOf = ({ topic, isFault }) => (isFault ? "error" : topic === "stale" ? "info" : "warning");

function unfold(isOpen) {
  banner.hidden = !isOpen;
  button.ariaExpanded = isOpen;
}

function row(trouble) {
  const { snapshot } = trouble;
  const report = snapshot && h("a", { href: address("/snapshots", { to: snapshot }) }, "See it");
  const say = trouble.topic === "rejected" ? advice : message; // its reasons come with commands
  return h(
    "li",
    {},
    badge(trouble.topic, kindOf(trouble)),
    h("p", {}, say(trouble.message), " ", advice(trouble.advice), " ", report),
  );
}
