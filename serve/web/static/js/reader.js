// A note: on its own page, or beside the graph.

import { address } from "./addresses.js";
import { build, h } from "./dom.js";
import { badge, chip, counted, facts, longList, message, section } from "./parts.js";

export function article(note) {
  const verified = note.lastVerified && `verified ${note.lastVerified}`;
  const properties = note.properties
    .filter(([key]) => key !== "lastVerified")
    .map(([key, value]) => [h("dt", {}, key), h("dd", {}, build(value))]);
  const tags = note.tags.map((tag) => chip(address("/search", { tag }), `#${tag}`));
  return h(
    "article",
    { class: "note" },
    h(
      "header",
      { "data-line": 1 },
      h("p", { class: "path" }, note.path),
      h("h1", {}, note.title),
      note.summary && h("p", { class: "summary" }, note.summary),
      h(
        "p",
        { class: "facts" },
        note.statesStatus && badge(note.status),
        note.type && badge(note.type, "type"),
        h("span", {}, facts(note.date, verified, counted(note.wordCount, "word"))),
        tags,
      ),
      note.frontMatterError && h("p", { class: "warning" }, message(note.frontMatterError)),
      properties.length > 0 && h("dl", { class: "properties" }, properties),
    ),
    h("div", { class: "prose" }, build(note.body)),
  );
}

export function linkLists(note) {
  const list = (title, name, links = note[name]) =>
    links.length > 0 &&
    section(
      title,
      longList(links, ({ title, href }) => h("a", { href }, title), { name }),
    );
  return [list("Linked from", "backlinks"), list("Links to", "links")];
}

/** Marks the line or finds the anchor that an address names, and returns it. */
export function targetIn(root, { line, anchor }) {
  if (anchor) {
    const named = root.querySelector(`[data-anchor="${CSS.escape(anchor)}"]`);
    if (named && !named.matches("h2, h3, h4, h5, h6")) named.classList.add("target");
    return named;
  }
  // Footnotes stand at the end, wherever they were written.
  const block = [...root.querySelectorAll("[data-line]")]
    .filter((element) => Number(element.dataset.line) <= Number(line))
    .sort((a, b) => a.dataset.line - b.dataset.line)
    .at(-1);
  if (!block || block.matches("header")) return null;
  const isRun = block.matches("code, .lines");
  const target = (isRun && isolateLine(block, line - block.dataset.line)) || block;
  target.classList.add("target");
  return target;
}

/** Wraps one line of a block that has many. */
function isolateLine(block, linesAbove) {
  const range = new Range();
  range.selectNodeContents(block);
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  let breaks = 0;
  while (breaks <= linesAbove && walker.nextNode()) {
    for (const { index } of walker.currentNode.data.matchAll(/\n/g)) {
      breaks += 1;
      if (breaks === linesAbove) range.setStart(walker.currentNode, index + 1);
      if (breaks === linesAbove + 1) range.setEnd(walker.currentNode, index);
    }
  }
  if (breaks < linesAbove) return null;
  const wrapper = h("span", {}, range.extractContents());
  range.insertNode(wrapper);
  return wrapper;
}
