// The keys that act on a row: a hit, a run, a turn or a note's command. They follow the eye, so
// once the focus has scrolled out of sight they start from what is on screen.

import { byId } from "./dom.js";
import { focusOn, isInSight } from "./place.js";
import { toast } from "./toast.js";

const LISTED = ".hit, .run, .findings > li, .changes > li";
const ROWS = `${LISTED}, .turn, .note .command:not(.explanation *)`;

const main = byId("main");

export const isInList = (element) => Boolean(element.closest(LISTED));

function focused() {
  const active = document.activeElement;
  return active !== main && main.contains(active) && isInSight(active) ? active : null;
}

export function step(by) {
  const rows = [...main.querySelectorAll(ROWS)].filter((row) => row.checkVisibility());
  const at = rows.indexOf(focused()?.closest(ROWS));
  if (at === 0 && by < 0 && rows[0].matches(".hit")) return byId("query").focus();
  const next = at < 0 ? (rows.find(isInSight) ?? nearest(rows, by)) : rows[at + by];
  if (!next) return;
  focusOn(next.querySelector(".hit-title, :scope > a[href]") ?? next);
  next.scrollIntoView({ block: "nearest" });
}

function nearest(rows, by) {
  const isBelow = (row) => row.getBoundingClientRect().top > main.getBoundingClientRect().top;
  return by > 0 ? rows.find(isBelow) : rows.findLast((row) => !isBelow(row));
}

/** Presses a button of the command in focus, or else of the first one in sight. */
export function press(selector) {
  const active = focused();
  const button = active
    ? buttonFor(active, selector)
    : [...main.querySelectorAll(selector)].find(isInSight);
  if (!button) return toast("There is no command here.");
  if (!active) focusOn(button.closest(".command") ?? button);
  button.click();
}

function buttonFor(active, selector) {
  const holder = active.closest(ROWS) ?? active.closest(".code") ?? active.closest("[data-line]");
  const buttons = [...(holder?.querySelectorAll(selector) ?? [])];
  const isAbove = (button) =>
    active.compareDocumentPosition(button) & Node.DOCUMENT_POSITION_PRECEDING;
  const filled = holder?.querySelector(`.explanation ${selector}`);
  // In a block of several commands, the focus may be on the output of one.
  return filled || (holder?.matches(".code") && buttons.findLast(isAbove)) || buttons[0];
}
