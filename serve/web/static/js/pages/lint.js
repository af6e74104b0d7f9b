import { address, noteAddress } from "../addresses.js";
import { request } from "../api.js";
import { h } from "../dom.js";
import { badge, blank, chip, counted, longList, message, tally } from "../parts.js";

const LEVELS = { error: "error", warning: "warning", info: "suggestion" };

const follows = ["files"]; // a new picture mends a link, and brings no snapshot

export async function lintPage({ parameters, library, signal }) {
  const levels = Object.keys(LEVELS);
  const findings = await request("/ui/lint", {}, { signal });
  findings.sort((a, b) => levels.indexOf(a.level) - levels.indexOf(b.level));
  if (!findings.length) {
    const detail = "No link is dead, and no note is malformed, overdue or on its own.";
    return { title: "Lint", element: blank("Nothing to fix", h("p", {}, detail)), follows };
  }
  const totals = levels.map((level) =>
    counted(findings.filter((finding) => finding.level === level).length, LEVELS[level]),
  );
  const rules = [["", findings.length], ...tally(findings.map((finding) => finding.code))];
  const chips = rules.map(([rule, count]) => {
    const link = chip(address("/lint", { rule }), rule || "all", count);
    link.ariaCurrent = rule === (parameters.rule ?? "") ? "true" : null;
    return link;
  });
  const chosen = findings.filter(({ code }) => !parameters.rule || code === parameters.rule);
  const element = h(
    "div",
    { class: "page" },
    h("h1", {}, "Lint"),
    h("p", { class: "lead" }, totals.join(" · ")),
    h("nav", { class: "chips", "aria-label": "Rules" }, chips),
    longList(chosen, (finding) => row(finding, library), { class: "findings" }),
  );
  return { title: "Lint", element, follows };
}

const row = ({ level, code, message: text, noteId, line }, { byId }) =>
  h(
    "a",
    { href: noteAddress(noteId, { line }) },
    badge(LEVELS[level], level),
    h(
      "span",
      {},
      message(text),
      h("span", { class: "place" }, `${byId.get(noteId)?.path ?? noteId}:${line}`),
    ),
    h("small", {}, code),
  );
