// What keeps the store from answering for its sources: a word in the bar, and a banner under it.

import { address } from "./addresses.js";
import { byId, h } from "./dom.js";
import { advice, badge, digest, message } from "./parts.js";

const [button, banner] = [byId("health"), byId("problem")];
let drawn;
let grave = []; // digests of the troubles that open the banner, until they are hidden

export function startTroubles() {
  button.addEventListener("click", () => (banner.hidden ? unfold(true) : dismiss()));
}

export function showTroubles(all) {
  const troubles = all.filter(({ topic }) => topic !== "empty"); // which each page says itself
  if (JSON.stringify(troubles) === drawn) return; // or a screen reader would repeat it
  drawn = JSON.stringify(troubles);
  const hide = h("button", { onclick: () => (dismiss(), button.focus()) }, "Hide");
  banner.replaceChildren(...(troubles.length ? [h("ul", {}, troubles.map(row)), hide] : []));
  button.hidden = !troubles.length;
  button.textContent = troubles[0]?.topic;
  for (const each of [button, banner]) each.dataset.kind = kindOf(troubles[0] ?? {});
  // Each edit and each typed command makes a store stale, which is no reason to interrupt.
  const hadGrave = grave.length > 0;
  grave = troubles.filter(({ topic }) => topic !== "stale").map(({ message }) => digest(message));
  const dismissed = JSON.parse(localStorage.dismissed ?? "[]").filter((one) => grave.includes(one));
  if (troubles[0]?.topic !== "offline") localStorage.dismissed = JSON.stringify(dismissed);
  if (grave.some((one) => !dismissed.includes(one))) unfold(true);
  else if (hadGrave || !troubles.length) unfold(false);
}

function dismiss() {
  localStorage.dismissed = JSON.stringify(grave);
  unfold(false);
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
