// The difference between two snapshots.

import { address, noteAddress } from "../addresses.js";
import { h } from "../dom.js";
import { badge, longList } from "../parts.js";

const VERBS = ["added", "changed", "removed"];
const KEPT = { history: ["History", "commands"], turns: ["Conversations", "passages"] };

export function changes({ notes, commands, counts: [before, after] }, ends) {
  const note = ({ path, named }) =>
    h("a", { href: address("/comparison", { ...ends, ...named }) }, path);
  const listed = VERBS.flatMap((verb) => commands[verb].map((item) => ({ ...item, verb })));
  const totals = Object.entries(KEPT).map(([table, [title, unit]]) => {
    const [was, now] = [before, after].map((counts) => (counts[table] ?? 0).toLocaleString("en"));
    return was !== now && h("h3", {}, title, h("small", {}, `from ${was} to ${now} ${unit}`));
  });
  const parts = [group("Notes", notes, note), group("Commands", listed, command), ...totals];
  return parts.some(Boolean)
    ? parts
    : h("p", { class: "lead" }, "Both hold the same notes and commands.");
}

function group(title, items, render) {
  const byVerb = VERBS.map((verb) => items.filter((item) => item.verb === verb));
  const totals = byVerb
    .filter(({ length }) => length)
    .map((alike) => `${alike.length.toLocaleString("en")} ${alike[0].verb}`);
  const row = (item) => [badge(item.verb), render(item)];
  return (
    items.length > 0 && [
      h("h3", {}, title, h("small", {}, totals.join(" · "))),
      longList(byVerb.flat(), row, { name: title.toLowerCase(), class: "changes" }),
    ]
  );
}

const command = ({ verb, command: text, was, path, line, note }) =>
  h(
    "div",
    {},
    was && h("del", {}, was),
    h(verb === "removed" ? "del" : "ins", {}, text),
    h("a", { class: "place", href: note && noteAddress(note, { line }) }, `${path}:${line}`),
  );
