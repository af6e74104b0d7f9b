import { address, noteAddress } from "../addresses.js";
import { h } from "../dom.js";
import { advice, blank, chip, counted, longList, section, statusBadge } from "../parts.js";

const HUBS_SHOWN = 8;
const TAGS_SHOWN = 30;

export async function homePage({ library, state }) {
  const { counts, notes, links } = library;
  if (!notes.length && !counts.history && !counts.turns) return nothingIndexed({ state });
  const totals = Object.entries({
    Notes: notes.length,
    Commands: counts.commands,
    Scripts: counts.scripts,
    Links: links.length,
    "From history": counts.history,
    Conversations: counts.conversations,
  })
    .filter(([, count]) => count)
    .map(([name, count]) =>
      h("div", {}, h("dt", {}, name), h("dd", {}, count.toLocaleString("en"))),
    );
  const hubs = library.byLinks.slice(0, HUBS_SHOWN).filter((note) => note.neighbours.size);
  const tools = library.tools.map(({ name, command_count }) =>
    chip(address("/search", { q: name }), name, command_count),
  );
  const tagChip = ([tag, count]) => chip(address("/search", { tag }), `#${tag}`, count);
  const tags = longList(library.tags, tagChip, { name: "tags", first: TAGS_SHOWN, class: "chips" });
  const element = h(
    "div",
    { class: "page" },
    h("h1", {}, "Your vault"),
    h(
      "p",
      { class: "lead" },
      "Press ",
      h("kbd", {}, "/"),
      " and type a question, a tool or a flag.",
    ),
    h("dl", { class: "totals" }, totals),
    hubs.length > 0 && section("Most linked", h("ul", { class: "cards" }, hubs.map(hub))),
    tools.length > 0 && section("Tools", h("p", { class: "chips" }, tools)),
    library.tags.length > 0 && section("Tags", tags),
  );
  return { element };
}

function hub(note) {
  const facts = [note.folder, counted(note.neighbours.size, "link")].filter(Boolean).join(" · ");
  const title = h("strong", {}, note.title, " ", statusBadge(note.status));
  return h("li", {}, h("a", { href: noteAddress(note.id) }, title, h("small", {}, facts)));
}

export function nothingIndexed({ state }) {
  const steps = Object.values(state.advice.first).map((text) => h("p", {}, advice(text)));
  const title = "Nothing is indexed yet";
  return { title, element: blank(title, steps, h("p", {}, "This page fills in by itself.")) };
}
