// One note in two snapshots, line by line.

import { address, noteAddress } from "../addresses.js";
import { request } from "../api.js";
import { build, h } from "../dom.js";
import { badge, counted, facts, longList } from "../parts.js";

const ROWS_AT_FIRST = 1000;

export async function comparisonPage({ parameters, state, signal }) {
  const found = await request("/ui/comparison", parameters, { signal });
  const { from, to, named } = found;
  const isServed = named.note && to === state.stamps.snapshot;
  const element = h(
    "div",
    { class: "page wide" },
    h("p", { class: "path" }, found.path),
    h("h1", {}, found.title),
    h(
      "p",
      { class: "facts" },
      badge(found.verb),
      h("span", {}, facts(`${counted(found.added, "line")} added`, `${found.removed} removed`)),
      h("a", { class: "chip", href: address("/snapshots", { from, to }) }, `${from} → ${to}`),
      isServed && h("a", { class: "chip", href: noteAddress(named.note) }, "Read the note"),
    ),
    found.rows.length
      ? longList(found.rows, row, { first: ROWS_AT_FIRST, class: "comparison" })
      : h("p", { class: "lead" }, "The file differs, but the text that was indexed does not."),
    found.omitted > 0 &&
      h("p", { class: "warning" }, `${counted(found.omitted, "line")} left out.`),
  );
  return { title: `${found.title} · Changes`, element };
}

function row([before, after, text]) {
  if (!before && !after) return h("span", { class: "gap" }, "unchanged lines");
  const tag = before && after ? "span" : before ? "del" : "ins";
  return [h("small", {}, before), h("small", {}, after), h(tag, {}, build(text))];
}
