// What was run, by day and folder, under a calendar.

import { address } from "../addresses.js";
import { request } from "../api.js";
import { build, h } from "../dom.js";
import {
  advice,
  blank,
  clock,
  counted,
  dateOf,
  exitBadge,
  facts,
  select,
  toggle,
} from "../parts.js";
import { moreButton, refine } from "../router.js";
import { calendar, dayName } from "./calendar.js";

const BATCH = 100;
const RUNNERS = [
  ["", "Run by anyone"],
  ["user", "Run by you"],
  ["assistant", "Run by an assistant"],
];
const follows = ["history"];

export async function timelinePage({ parameters, state, signal }) {
  const { runs, start, hasMore, target, days, folders } = await request(
    "/ui/timeline",
    parameters,
    {
      signal,
    },
  );
  if (!runs.length && !Object.keys(parameters).length) {
    const first = h("p", {}, advice(state.advice.first.history));
    return { title: "Timeline", element: blank("No history is indexed", first), follows };
  }
  const rows = new Map(runs.map((run) => [run, row(run)]));
  const earlier = Math.max(start - BATCH, 0);
  const element = h(
    "div",
    { class: "page timeline" },
    h("h1", {}, "Timeline"),
    calendar(days, parameters),
    filterBar(parameters, folders),
    start > 0 && moreButton("Show later", { start: earlier, shown: runs.length + start - earlier }),
    streaks(runs, "day").map((ofDay) => daySection(ofDay, days, rows)),
    !runs.length && h("p", { class: "status" }, "Nothing that was run matches."),
    hasMore && moreButton("Show earlier", { start, shown: runs.length + BATCH }),
  );
  const chosen = rows.get(runs[target]);
  chosen?.classList.add("target");
  const shown = () => {
    const stop = element.querySelector(".days [tabindex='0']");
    if (stop) stop.closest(".scrolls").scrollLeft = stop.offsetLeft - element.clientWidth / 2;
  };
  return { title: "Timeline", element, target: chosen, shown, follows };
}

function filterBar({ cwd = "", outcome, runner = "", tool, day }, folders) {
  const set = (changes) => refine({ ...changes, at: "" });
  const known = new Set([...folders.map(([folder]) => folder), cwd].filter(Boolean));
  const places = [["", "Any folder"], ...[...known].map((folder) => [folder, folder])];
  const runners = RUNNERS.some(([key]) => key === runner)
    ? RUNNERS
    : [...RUNNERS, [runner, runner]];
  const isFailures = outcome === "failure";
  return h(
    "div",
    { class: "filters", role: "group", "aria-label": "Filters" },
    known.size > 0 && select("Folder", places, cwd, (chosen) => set({ cwd: chosen })),
    select("Runner", runners, runner, (chosen) => set({ runner: chosen })),
    toggle("Failures only", isFailures, () => set({ outcome: !isFailures && "failure" })),
    Object.entries({ day, tool, outcome: !isFailures && outcome }).map(
      ([name, value]) => Boolean(value) && toggle(`${value} ×`, true, () => set({ [name]: "" })),
    ),
  );
}

/** Splits the runs wherever that key changes. */
function streaks(runs, key) {
  const groups = [];
  for (const run of runs) {
    if (groups.at(-1)?.[0][key] === run[key]) groups.at(-1).push(run);
    else groups.push([run]);
  }
  return groups;
}

function daySection(runs, days, rows) {
  const { day } = runs[0];
  const total = day in days && h("small", {}, counted(days[day], "command"));
  const knowsFolders = runs.some(({ cwd }) => cwd);
  const folder = (ofFolder) => [
    knowsFolders && h("h3", {}, ofFolder[0].cwd ?? "Folder unknown"),
    h(
      "ul",
      {},
      ofFolder.map((run) => rows.get(run)),
    ),
  ];
  const heading = h("h2", {}, day ? dayName(dateOf(day)) : "Undated", total);
  return h("section", { class: "day" }, heading, streaks(runs, "cwd").map(folder));
}

function row(run) {
  const talk = run.kind === "conversation" && address("/conversation", { at: run.reference });
  const runner = run.runner === "user" ? talk && "you" : run.runner;
  const known = facts(duration(run.duration_ms), talk ? h("a", { href: talk }, runner) : runner);
  return h(
    "li",
    { class: "run", "data-failed": Boolean(run.exit_status) },
    clock(run.date) || h("span"),
    h("div", { class: "code" }, build([run.command])),
    h("small", {}, exitBadge(run.exit_status), " ", known),
  );
}

export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  return seconds >= 2 && (seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);
}
