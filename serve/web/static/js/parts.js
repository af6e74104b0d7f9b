// Small pieces that several pages show.

import { amend, routeOf } from "./addresses.js";
import { h } from "./dom.js";

const FIRST_BATCH = 100;
const LATER_BATCHES = 500;

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A note's status or type may be written as a wiki-link. */
export const badge = (text, kind = text) =>
  h("span", { class: "badge", "data-kind": kind }, text.replace(/^\[\[|\]\]$/g, ""));

/** Most notes are current, so only another status is worth a badge in a list. */
export const statusBadge = (status) => Boolean(status) && status !== "current" && badge(status);

export const chip = (href, label, count) =>
  h("a", { class: "chip", href }, label, count > 0 && h("small", {}, count.toLocaleString("en")));

export const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);

export const blank = (title, ...content) =>
  h("div", { class: "blank" }, h("h1", {}, title), content);

/** The server's messages quote names and commands in backticks. */
export const message = (text) =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));

export function select(label, options, value, onchange) {
  const choices = options.map(([key, text]) =>
    h("option", { value: key, selected: key === value }, text),
  );
  return h("select", { "aria-label": label, onchange: (e) => onchange(e.target.value) }, choices);
}

export const toggle = (label, isOn, onclick) =>
  h("button", { "aria-label": label, "aria-pressed": String(isOn), onclick }, label);

const copyButton = (text) =>
  h("button", { class: "copy", "data-copy": text, "aria-label": `Copy ${text.slice(0, 80)}` });

/** Advice from the server, with a button beside each command in it. */
export const advice = (text) =>
  message(text.replace(/`\.$/gm, "`")).map((piece) =>
    piece.textContent?.startsWith("vault ") ? [piece, copyButton(piece.textContent)] : piece,
  );

/**
 * A list that grows on request, so that thousands of items cost no more than a hundred.
 * The address holds its length under `name`.
 */
export function longList(
  items,
  render,
  { name = "shown", first = FIRST_BATCH, ...attributes } = {},
) {
  const list = h("ul", attributes);
  const more = h("button", { class: "more", onclick: showMore });
  function extendTo(count) {
    const added = items.slice(list.childElementCount, count);
    list.append(...added.map((item) => h("li", {}, render(item))));
    more.textContent = `Show more (${(items.length - list.childElementCount).toLocaleString("en")})`;
    more.hidden = list.childElementCount === items.length;
  }
  function showMore() {
    const shown = list.childElementCount;
    extendTo(shown + LATER_BATCHES);
    amend({ [name]: list.childElementCount });
    list.children[shown].querySelector("a")?.focus({ preventScroll: true });
  }
  extendTo(Math.max(Number(routeOf().parameters[name]) || 0, first));
  return [list, more];
}

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** A day alone is no moment, so no zone may move it. */
export const dateOf = (iso) => new Date(iso.length === 10 ? `${iso}T12:00` : iso);

const time = (format) => (iso) =>
  Boolean(iso) && !isNaN(dateOf(iso)) && h("time", { datetime: iso }, format.format(dateOf(iso)));
export const [day, moment, clock] = [DAY, MOMENT, CLOCK].map(time);

/** The facts that are known, with dots between them. */
export const facts = (...known) =>
  known.filter(Boolean).flatMap((fact, index) => (index ? [" · ", fact] : [fact]));

export const exitBadge = (status) => Boolean(status) && badge(`exit ${status}`, "failed");

/** A number by which a text is known again, for the browser to store in its place. */
export const digest = (text) =>
  [...text].reduce((sum, character) => (Math.imul(sum, 31) + character.codePointAt(0)) | 0, 0);

/** Each distinct value with its count, the commonest first. */
export function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, m], [b, n]) => n - m || a.localeCompare(b));
}
