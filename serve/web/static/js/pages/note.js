import { address } from "../addresses.js";
import { request } from "../api.js";
import { h } from "../dom.js";
import { section } from "../parts.js";
import { article, linkLists, targetIn } from "../reader.js";

const OUTLINE_LEVELS = 2;
const MOST_HEADINGS = 200;

export async function notePage({ parameters, anchor, signal }) {
  const { line, vault, q } = parameters;
  const note = await request("/ui/note", { note: parameters.note, vault, q }, { signal });
  const isInGraph = !vault && note.links.length + note.backlinks.length > 0;
  const button = (path, label) =>
    h("a", { class: "button", href: address(path, { note: note.id }) }, label);
  const margin = h(
    "aside",
    { class: "margin", "aria-label": "About this note" },
    linkLists(note),
    h(
      "p",
      { class: "chips" },
      isInGraph && button("/graph", "Show in graph"),
      note.hasChanged && button("/comparison", "Last change"),
    ),
    outline(note.outline),
  );
  const element = h("div", { class: "reading" }, article(note), margin);
  const follows = element.querySelector(".unfetched .inert") ? ["files"] : [];
  return { title: note.title, element, target: targetIn(element, { line, anchor }), follows };
}

function outline(headings) {
  const levels = [...new Set(headings.map(({ level }) => level))].sort().slice(0, OUTLINE_LEVELS);
  const items = headings
    .filter(({ level }) => levels.includes(level))
    .slice(0, MOST_HEADINGS)
    .map(({ level, text, anchor }) =>
      h("li", { class: level > levels[0] && "inner" }, h("a", { href: `#${anchor}` }, text)),
    );
  return (
    items.length > 1 &&
    h(
      "nav",
      { class: "outline", "aria-label": "Outline" },
      section("On this page", h("ul", {}, items)),
    )
  );
}
