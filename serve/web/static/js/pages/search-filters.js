import { h } from "../dom.js";
import { select, toggle } from "../parts.js";
import { refine } from "../router.js";

const MODES = [
  ["", "Words and meaning"],
  ["keyword", "Words only"],
  ["semantic", "Meaning only"],
];
const BY_ADDRESS = ["tool", "cwd", "outcome", "runner"]; // with no control until they are given

const set = (name) => (value) => refine({ [name]: value });

export function filterBar(parameters, library) {
  const { counts } = library;
  const kinds = [
    ["", "All", 1],
    ["command", "Commands", counts.commands],
    ["passage", "Text", counts.chunks],
    ["script", "Scripts", counts.scripts],
    ["history", "History", counts.history],
    ["conversation", "Conversations", counts.turns],
  ]
    .filter(([kind, , count]) => count || kind === parameters.kind)
    .map(([kind, label]) =>
      toggle(label, kind === (parameters.kind ?? ""), () => refine({ kind })),
    );

  function choice(name, label, tallied) {
    const value = parameters[name] ?? "";
    const names = new Set([...tallied.map(([known]) => known), value].filter(Boolean).sort());
    const options = [["", `Any ${name}`], ...[...names].map((known) => [known, known])];
    return names.size > 0 && select(label, options, value, set(name));
  }

  const { deprecated, mode = "" } = parameters;
  const isSearching = asksForHits(parameters);
  const given = BY_ADDRESS.filter((name) => parameters[name]).map((name) =>
    toggle(`${name}: ${parameters[name]}`, true, () => set(name)("")),
  );
  return h(
    "div",
    { class: "filters", role: "group", "aria-label": "Filters" },
    isSearching && h("div", { class: "segments" }, kinds),
    choice("folder", "Folder", library.folders),
    choice("tag", "Tag", library.tags),
    isSearching && [
      periodChoice(parameters),
      (library.hasVectors || mode !== "") && select("Ranking", MODES, mode, set("mode")),
      (Boolean(deprecated) || library.notes.some(({ status }) => status === "deprecated")) &&
        toggle("Include deprecated", Boolean(deprecated), () =>
          refine({ deprecated: deprecated ? "" : "1" }),
        ),
      given,
    ],
  );
}

/** With only a tag or a folder, or with nothing, the page lists notes. */
export const asksForHits = (parameters) =>
  ["q", "kind", "after", "before", ...BY_ADDRESS].some((name) => parameters[name]?.trim());

/** An address holds the days themselves, so that a bookmark keeps its meaning. */
function periodChoice({ after = "", before = "" }) {
  const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
  const options = new Map([
    ["", "Any date"],
    [daysAgo(7), "Past week"],
    [daysAgo(30), "Past month"],
    [daysAgo(365), "Past year"],
  ]);
  const chosen = before ? `${after}/${before}` : after;
  const label = before ? (after ? `${after} to ${before}` : `Until ${before}`) : `Since ${after}`;
  if (!options.has(chosen)) options.set(chosen, label);
  return select("Date", [...options], chosen, (period) => {
    const [first, last] = period.split("/");
    refine({ after: first, before: last });
  });
}
