import { address } from "../addresses.js";
import { request } from "../api.js";
import { h } from "../dom.js";
import {
  advice,
  badge,
  counted,
  facts,
  longList,
  message,
  moment,
  section,
  select,
} from "../parts.js";
import { refine } from "../router.js";
import { changes } from "./changes.js";
import { nothingIndexed } from "./home.js";

const MARKS = { current: "serving", held: "held", pinned: "pinned", rejected: "rejected" };
const follows = ["store"];

export async function snapshotsPage({ parameters, state, signal }) {
  const all = await request("/ui/snapshots", {}, { signal });
  if (!all.length) return { ...nothingIndexed({ state }), follows };
  const rejected = state.troubles.find(({ topic }) => topic === "rejected")?.snapshot;
  const wanted = parameters.to ?? rejected ?? state.stamps.snapshot ?? all[0].name;
  const chosen = all.find(({ name }) => name === wanted) ?? (!parameters.to && all[0]);
  if (!chosen) throw new Error(`Snapshot ${wanted} is no longer retained.`);
  const from = parameters.from ?? chosen.baseline;
  const ends = { from, to: chosen.name };
  const difference = from
    ? await request("/ui/changes", ends, { signal }).then(
        (found) => changes(found, ends),
        unreadable,
      )
    : h("p", { class: "lead" }, "No earlier snapshot that differs is retained.");
  const others = all.filter((other) => other !== chosen).map(({ name }) => [name, `since ${name}`]);
  const choices = from ? others : [["", "Compare with…"], ...others];
  const compare = (name) => refine({ from: name, to: chosen.name });

  const element = h(
    "div",
    { class: "page wide" },
    h("h1", {}, "Snapshots"),
    h(
      "p",
      { class: "lead" },
      "Each build is checked before it is served, and never changes after.",
    ),
    h(
      "div",
      { class: "snapshots" },
      h(
        "nav",
        { "aria-label": "Builds" },
        all.map((each) => entry(each, each === chosen)),
      ),
      h(
        "div",
        {},
        section("Gate", h("ul", { class: "gate" }, chosen.gate.map(check))),
        chosen.problems.length > 0 &&
          section(
            "Files with problems",
            longList(chosen.problems, problem, { name: "problems", class: "changes" }),
          ),
        section(
          "Changes",
          others.length > 0 && select("Compare with", choices, from, compare),
          difference,
        ),
      ),
    ),
  );
  return { title: "Snapshots", element, follows };
}

const unreadable = (error) => h("p", { class: "warning" }, message(error.message));

const problem = ({ path, reason }) =>
  h("div", {}, message(reason), h("span", { class: "place" }, path));

function entry(snapshot, isChosen) {
  const { name, counts, model } = snapshot;
  const marks = Object.keys(MARKS).filter((mark) => snapshot[mark]);
  const megabytes = `${(snapshot.bytes / 1e6).toFixed(1)} MB`;
  return h(
    "a",
    { href: address("/snapshots", { to: name }), "aria-current": isChosen && "true" },
    h(
      "strong",
      {},
      h("code", {}, name),
      marks.map((mark) => badge(MARKS[mark], mark)),
    ),
    h("small", {}, `${counted(counts.documents, "note")} · ${counted(counts.commands, "command")}`),
    h("small", {}, facts(moment(snapshot.built_at), megabytes, model && "vectors")),
  );
}

const check = ({ check: name, passed, summary, hint }) =>
  h(
    "li",
    {},
    badge(passed ? "passed" : "failed"),
    h("strong", {}, name),
    h("span", {}, message(summary), " ", advice(hint)),
  );
