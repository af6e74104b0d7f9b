import { amend, noteAddress } from "../addresses.js";
import { request } from "../api.js";
import { build, h } from "../dom.js";
import { titled } from "../library.js";
import { badge, counted, day, exitBadge, longList, message, statusBadge } from "../parts.js";
import { refined } from "../router.js";
import { toast } from "../toast.js";
import { asksForHits, filterBar } from "./search-filters.js";

const TITLES_SHOWN = 3;
const SHORTEST_TITLE_QUERY = 2;
const MOST_RESTORED = 2000;
const SPEAKERS = { user: "you said", assistant: "reply", command: "was run", output: "output" };

// Kept from one keystroke to the next, so that a screen reader hears the status change.
const filters = h("div");
const status = h("p", { class: "status", role: "status" });
const results = h("div");
const element = h(
  "div",
  { class: "page" },
  h("h1", { class: "unseen" }, "Search"),
  filters,
  status,
  results,
);

export async function searchPage({ parameters, library, signal }) {
  const notes = library.notes.filter((note) => isInScope(note, parameters));
  const found = asksForHits(parameters)
    ? await search(parameters, notes, library, signal).catch(refusal)
    : { summary: counted(notes.length, "note"), list: longList(notes, noteHit, { class: "hits" }) };
  function shown() {
    filters.replaceChildren(filterBar(parameters, library));
    status.replaceChildren(h("span", {}, found.summary));
    results.replaceChildren(h("div", {}, found.list));
  }
  return { title: parameters.q?.trim() || "Notes", element, shown };
}

const refusal = (error) => ({ summary: message(error.message) });

function isInScope(note, { tag, folder, deprecated, q }) {
  const wanted = tag?.replace(/^#/, "").toLowerCase();
  return (
    (!wanted || note.tags.some((own) => own.toLowerCase() === wanted)) &&
    (!folder || note.id.startsWith(`${folder.replace(/\/$/, "")}/`)) &&
    (note.status !== "deprecated" || deprecated || !q)
  );
}

async function search(parameters, notes, library, signal) {
  const { shown = 0, explain, ...given } = parameters;
  const asked = { mode: library.hasVectors ? "hybrid" : "keyword", ...given };
  const { q = "", tag, folder, mode, deprecated, ...narrowing } = given;
  const offersTitles = !Object.keys(narrowing).length && q.trim().length >= SHORTEST_TITLE_QUERY;
  const named = (offersTitles ? titled(notes, q) : [])
    .sort((a, b) => a.title.length - b.title.length)
    .slice(0, TITLES_SHOWN);
  const items = (hits) => hits.map((hit) => h("li", {}, hit));
  const list = h("ul", { class: "hits" }, items(named.map(noteHit)));
  const more = h("button", { class: "more", onclick: showMore }, "Show more");
  let page;

  async function extend() {
    page = await request("/ui/search", { ...asked, cursor: page?.cursor }, { signal });
    const added = items(page.hits.map(textHit));
    list.append(...added);
    more.hidden = !page.cursor;
    return added;
  }

  async function showMore() {
    more.disabled = true;
    try {
      const [first] = await extend();
      amend({ shown: list.childElementCount });
      first?.querySelector(".hit-title").focus({ preventScroll: true });
    } catch (error) {
      if (!signal.aborted) toast(error.message);
    }
    more.disabled = false;
  }

  do await extend();
  while (page.cursor && list.childElementCount < Math.min(Number(shown), MOST_RESTORED));
  const count = list.childElementCount;
  const corrected = refined({ q: page.meant });
  const summary = [
    page.cursor
      ? "The best matches. "
      : count
        ? `${counted(count, "result")}. `
        : "Nothing matches. ",
    page.meant && ["Did you mean ", h("a", { href: corrected }, page.meant), "? "],
    message(page.notice),
  ];
  return { summary, list: [list, more] };
}

function noteHit(note) {
  const title = h("a", { class: "hit-title", href: noteAddress(note.id) }, note.title);
  const place = h("span", { class: "place" }, note.path);
  return h(
    "div",
    { class: "hit" },
    h("div", { class: "hit-head" }, badge("note"), title, statusBadge(note.status), place),
  );
}

function textHit(hit) {
  const section =
    hit.section !== hit.title && hit.section && h("span", {}, " › ", message(hit.section));
  const title = h(
    "a",
    { class: "hit-title", href: hit.href },
    hit.title ?? "Shell history",
    section,
  );
  const isInNote = "status" in hit;
  const file = hit.line ? `${hit.path}:${hit.line}` : hit.path;
  const place = [
    hit.vault !== "local" && `${hit.vault}: `,
    isInNote ? file : (hit.cwd ?? (hit.kind === "history" && hit.path)),
    hit.sources > 1 && ` +${hit.sources - 1}`,
  ];
  return h(
    "div",
    { class: "hit" },
    h(
      "div",
      { class: "hit-head" },
      badge(SPEAKERS[hit.role] ?? hit.kind, hit.kind),
      title,
      statusBadge(hit.status),
      exitBadge(hit.exit_status),
      h("span", { class: "place" }, place),
      day(hit.date),
    ),
    hit.purpose.length > 0 && h("p", { class: "purpose" }, build(hit.purpose)),
    build(hit.body),
  );
}
