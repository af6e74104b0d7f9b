// Joins the parts, and keeps them in step with the server.

import { request, UNREACHABLE } from "./api.js";
import { startCopying } from "./copying.js";
import { byId } from "./dom.js";
import { startExplaining } from "./explanation.js";
import { startKeys } from "./keys.js";
import { loadLibrary } from "./library.js";
import { comparisonPage } from "./pages/comparison.js";
import { conversationPage, conversationsPage } from "./pages/conversations.js";
import { graphPage } from "./pages/graph.js";
import { homePage, nothingIndexed } from "./pages/home.js";
import { lintPage } from "./pages/lint.js";
import { notePage } from "./pages/note.js";
import { searchPage } from "./pages/search.js";
import { snapshotsPage } from "./pages/snapshots.js";
import { timelinePage } from "./pages/timeline.js";
import { counted } from "./parts.js";
import { isOutdatedBy, show, startRouter } from "./router.js";
import { showQuery, startSearchBox } from "./search-box.js";
import { toast } from "./toast.js";
import { Tree } from "./tree.js";
import { showTroubles, startTroubles } from "./troubles.js";

const POLL_MS = 1500;
const PAGES = {
  home: homePage,
  search: searchPage,
  note: notePage,
  timeline: timelinePage,
  conversations: conversationsPage,
  conversation: conversationPage,
  graph: graphPage,
  lint: lintPage,
  snapshots: snapshotsPage,
  comparison: comparisonPage,
};
const UNDER = { conversation: "conversations", comparison: "snapshots" }; // in the bar

const tree = new Tree(byId("tree"));
let state; // as the server last gave it
let hasMissed = false; // whether a request has gone unanswered since
let loading = Promise.resolve(null);

async function loadPage(route, signal) {
  showQuery(route);
  byId("folders").ariaExpanded = false;
  document.body.dataset.page = route.page;
  const heading = UNDER[route.page] ?? route.page;
  for (const link of byId("pages").children) {
    link.ariaCurrent = link.pathname === `/${heading}` ? "page" : null;
  }
  if (!state) throw new Error(UNREACHABLE);
  // A rejected first build has a gate report and no library.
  if (heading === "snapshots") return PAGES[route.page]({ ...route, state, signal });
  const library = await loading;
  document.body.classList.toggle("unindexed", !library?.notes.length);
  if (!library) return nothingIndexed({ state });
  tree.reveal(route.parameters.note);
  return PAGES[route.page]({ ...route, library, state, signal });
}

async function catchUp() {
  const before = state;
  try {
    state = await request("/ui/state");
  } catch ({ message }) {
    const advice = state?.advice.restart ?? "";
    return showTroubles([{ topic: "offline", message, advice, isFault: true }]);
  }
  showTroubles(state.troubles);
  byId("reindex").hidden = !state.canReindex;
  const { stamps } = state;
  const changed = Object.keys(stamps).filter((name) => stamps[name] !== before?.stamps[name]);
  const isNew = changed.includes("snapshot");
  if (isNew || hasMissed) {
    loading = stamps.snapshot ? loadLibrary().then(showLibrary) : Promise.resolve(null);
    loading.catch(() => {}); // each page that needs it shows the error
  } else if (!changed.some(isOutdatedBy)) return;
  hasMissed = false;
  await show();
  if (isNew && before && stamps.snapshot) toast(`Now showing snapshot ${stamps.snapshot}`);
}

function showLibrary(library) {
  tree.fill(library);
  const number = library.snapshot.split("-")[0];
  byId("serving").textContent = `${counted(library.notes.length, "note")} · snapshot ${number}`;
  return library;
}

async function reindex({ currentTarget: button }) {
  button.disabled = true;
  const said = await request("/api/reindex", {}, { method: "POST" }).then(
    ({ summary }) => summary.join("\n"),
    (error) => error.message,
  );
  await catchUp();
  toast(said);
  button.disabled = false;
}

async function poll() {
  if (!document.hidden || !state) await catchUp();
  setTimeout(poll, POLL_MS);
}

addEventListener("unanswered", () => (hasMissed = true));
byId("reindex").addEventListener("click", reindex);
startRouter(loadPage);
startSearchBox();
startCopying();
startExplaining();
startTroubles();
startKeys();
poll();
