// The reader's place in a page: what is at the top, what has the focus and what is unfolded.
//
// A place names blocks by a digest of their text, so it is found again after a new snapshot has
// moved them, and the browser stores none of that text.

import { byId } from "./dom.js";
import { digest } from "./parts.js";

const LANDMARKS = ":is([data-line], li):not(.margin *, .explanation *)";
const CONTROLS = "a[href], button, summary, input, select, [tabindex]";
const DIGESTED_CHARACTERS = 200;
const HEADING_GAP = 24;

const main = byId("main");
const all = (selector, root = main) => [...root.querySelectorAll(selector)];
const offsetOf = (element) =>
  element.getBoundingClientRect().top - main.getBoundingClientRect().top;

const digestOf = (element) => digest(element.textContent.slice(0, DIGESTED_CHARACTERS));

const nameOf = (element, among) => ({ digest: digestOf(element), index: among.indexOf(element) });

/** The nearest with the same text; failing that, whatever now stands where it stood. */
function named(name, among) {
  const distance = (index) => Math.abs(index - name.index);
  const alike = [...among.keys()].filter((index) => digestOf(among[index]) === name.digest);
  return among[alike.sort((a, b) => distance(a) - distance(b))[0] ?? name.index];
}

/** A page that is at its top stays there and shows what is new, unless `isGrowing`. */
export function currentPlace(isGrowing) {
  const [landmarks, folds] = [all(LANDMARKS), all("details")];
  const [top] = (main.scrollTop || isGrowing ? landmarks : [])
    .filter((element) => element.checkVisibility())
    .map((element) => ({ element, offset: offsetOf(element) }))
    .sort((a, b) => Math.abs(a.offset) - Math.abs(b.offset));
  const active = document.activeElement;
  const holder = main.contains(active) && active.closest(LANDMARKS);
  return {
    scrollTop: main.scrollTop,
    top: top && { ...nameOf(top.element, landmarks), offset: top.offset },
    focus: holder && { ...nameOf(holder, landmarks), at: all(CONTROLS, holder).indexOf(active) },
    folds: folds.map((fold) => [digestOf(fold), fold.open]),
  };
}

/** Scrolls to a place, and returns the element that had the focus there. */
export function returnTo({ scrollTop, top, focus, folds }) {
  const wasOpen = new Map(folds);
  for (const fold of all("details")) fold.open = wasOpen.get(digestOf(fold)) ?? fold.open;
  const landmarks = all(LANDMARKS);
  const first = top && named(top, landmarks);
  if (first) hold(first, () => top.offset);
  else main.scrollTop = scrollTop;
  const holder = focus && named(focus, landmarks);
  return holder && (all(CONTROLS, holder)[focus.at] ?? holder);
}

/** Scrolls to the target of an address: a heading goes to the top, and all else to the middle. */
export function arriveAt(target) {
  const centred = () => Math.max((main.clientHeight - target.offsetHeight) / 2, HEADING_GAP);
  hold(unfolded(target), target.matches("h2, h3, h4, h5, h6") ? () => HEADING_GAP : centred);
}

export function unfolded(target) {
  for (let fold = target; (fold = fold.parentElement?.closest("details"));) fold.open = true;
  return target;
}

let holding = new AbortController();
export const letGo = () => holding.abort();

/** Keeps an element where it is while pictures load above it, until the reader moves on. */
function hold(element, offset) {
  letGo();
  const { signal } = (holding = new AbortController());
  let held;
  const align = () => {
    main.scrollTop += offsetOf(element) - offset();
    held = main.scrollTop;
  };
  const observer = new ResizeObserver(align);
  observer.observe(main.firstElementChild);
  main.classList.add("holding");
  align();
  main.addEventListener("scroll", () => Math.abs(main.scrollTop - held) > 1 && letGo(), { signal });
  main.addEventListener("click", letGo, { signal });
  signal.onabort = () => (observer.disconnect(), main.classList.remove("holding"));
}

/** Gives the focus to any element, so that keys act on it and Tab goes on from it. */
export function focusOn(element) {
  if (!element.matches(CONTROLS)) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

export function isInSight(element) {
  const [own, frame] = [element, main].map((each) => each.getBoundingClientRect());
  return element.checkVisibility() && own.bottom > frame.top && own.top < frame.bottom;
}
