// Shows the page that the address names. Only the latest request is ever shown.
//
// A page is an async function of `{ parameters, anchor, library, state, signal }`. It returns
// `{ title, element }`, and may add:
//   shown    a function that runs once it is on screen
//   target   the element that the address leads to
//   follows  the names of the server's stamps, besides `snapshot`, whose change outdates it

import { address, amend, routeOf } from "./addresses.js";
import { byId, h } from "./dom.js";
import { reopenExplanation } from "./explanation.js";
import { blank, message } from "./parts.js";
import { arriveAt, currentPlace, focusOn, letGo, returnTo } from "./place.js";

const main = byId("main");
const OF_ONE_LIST = ["shown", "start", "explain"]; // parameters that another list does not inherit
let load;
let pending = new AbortController();
let shownKey; // of the history entry whose page is on screen, under which its place is stored
let followed = [];

export function startRouter(loadPage) {
  load = loadPage;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => show());
  addEventListener("pagehide", () => keepPlace());
  addEventListener("click", followLink);
}

export function go(href, { replace = false } = {}) {
  if (replace || new URL(href, location).href === location.href) {
    sessionStorage.removeItem(history.state?.key);
    if (shownKey === history.state?.key) shownKey = undefined;
    history.replaceState(null, "", href);
  } else history.pushState(null, "", href);
  return show();
}

/** The address of the same page with other parameters. */
export function refined(changes) {
  const kept = Object.entries(routeOf().parameters).filter(([name]) => !OF_ONE_LIST.includes(name));
  return address(location.pathname, { ...Object.fromEntries(kept), ...changes });
}

export const refine = (changes, options) => go(refined(changes), options);

/** A button that shows more of the same list, above or below, and keeps the place in it. */
export function moreButton(label, changes) {
  const onclick = () => (amend(changes), show({ isGrowing: true }));
  return h("button", { class: "more", "aria-label": label, onclick }, label);
}

export const isOutdatedBy = (stamp) => followed.includes(stamp);

export async function show({ isGrowing = false } = {}) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  if (!history.state?.key) history.replaceState({ key: String(Math.random()) }, "");
  const { key } = history.state;
  main.ariaBusy = true;
  const page = await load(routeOf(), signal).catch(failure);
  if (signal.aborted) return;

  keepPlace(isGrowing);
  letGo();
  const before = document.activeElement;
  const isTyping = before === byId("query") && routeOf().page === "search";
  const keepsFocus = isTyping || (key === shownKey && before.closest("header.bar, .side, .banner"));
  shownKey = undefined; // until the page is whole, it has no place worth keeping
  followed = page.follows ?? [];
  if (main.firstChild !== page.element) main.replaceChildren(page.element);
  document.title = [page.title, "Fieldvault"].filter(Boolean).join(" · ");
  page.shown?.();
  main.scrollTop = 0;
  await reopenExplanation();
  if (signal.aborted) return;

  const place = JSON.parse(sessionStorage.getItem(key));
  if (!place && page.target) arriveAt(page.target);
  const wanted = place ? returnTo(place) : page.target;
  if (!keepsFocus) focusOn(wanted || heirOf(before));
  if (!page.hasFailed) shownKey = key;
  main.ariaBusy = false;
}

function keepPlace(isGrowing) {
  if (shownKey) sessionStorage.setItem(shownKey, JSON.stringify(currentPlace(isGrowing)));
}

/** A control that was drawn anew keeps the focus that its predecessor had. */
function heirOf(control) {
  if (main.contains(document.activeElement)) return document.activeElement;
  const label = control.ariaLabel && CSS.escape(control.ariaLabel);
  return (label && main.querySelector(`[aria-label="${label}"]`)) || main;
}

const failure = (error) => ({
  title: "Not shown",
  element: blank("Nothing to show", h("p", { role: "alert" }, message(error.message))),
  follows: ["store"],
  hasFailed: true,
});

export const isPlainClick = (event) =>
  !(event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);

function followLink(event) {
  const link = event.target.closest("a[href]");
  if (!link || link.target || link.origin !== location.origin || !isPlainClick(event)) return;
  event.preventDefault();
  go(link.href);
}
