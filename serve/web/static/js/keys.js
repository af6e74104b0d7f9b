// The shortcuts and buttons that work on every page.

import { address, routeOf } from "./addresses.js";
import { byId } from "./dom.js";
import { go } from "./router.js";
import { isInList, press, step } from "./rows.js";

const ACTIONS = {
  "/": () => (byId("query").focus(), byId("query").select()),
  "?": () => byId("keys").showModal(),
  f: () => showFolders(true),
  t: () => byId("theme").click(),
  h: () => go("/"),
  r: () => go("/timeline"),
  a: () => go("/conversations"),
  g: () => go(address("/graph", { note: routeOf().parameters.note })),
  l: () => go("/lint"),
  s: () => go("/snapshots"),
  j: () => step(1),
  k: () => step(-1),
  c: () => press(".copy"),
  e: () => press(".explain"),
  Escape: () => foldersAreShown() && showFolders(false),
};
const ARROWS = { ArrowDown: "j", ArrowUp: "k" }; // outside a list they scroll

export function startKeys() {
  addEventListener("keydown", (event) => {
    const isTaken = event.defaultPrevented || event.target.closest("input, select, dialog");
    const action = ACTIONS[(isInList(event.target) && ARROWS[event.key]) || event.key];
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !action) return;
    event.preventDefault();
    action();
  });
  byId("help").addEventListener("click", ACTIONS["?"]);
  byId("folders").addEventListener("click", () => showFolders(!foldersAreShown()));
  byId("skip").addEventListener("click", (event) => (event.preventDefault(), byId("main").focus()));
}

const foldersAreShown = () => byId("folders").ariaExpanded === "true";

function showFolders(shown) {
  byId("folders").ariaExpanded = shown;
  byId(shown ? "tree" : "main").focus();
}
