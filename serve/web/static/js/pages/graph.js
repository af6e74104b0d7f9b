// The link graph, with the selected note beside it. It outlives a visit, so its layout is kept.

import { address, noteAddress, routeOf } from "../addresses.js";
import { request } from "../api.js";
import { h } from "../dom.js";
import { GraphView } from "../graph/view.js";
import { titled } from "../library.js";
import { counted, message } from "../parts.js";
import { unfolded } from "../place.js";
import { article, linkLists, targetIn } from "../reader.js";
import { go, isPlainClick } from "../router.js";

const CHOICES_SHOWN = 8;

let page;

export async function graphPage({ parameters, anchor, library, signal }) {
  page ??= new GraphPage();
  const wanted = { note: parameters.note };
  const note =
    wanted.note && (await request("/ui/note", wanted, { signal }).catch((error) => error));
  const shown = () => page.show(library, parameters, anchor, note);
  return { title: note?.title ? `${note.title} · Graph` : "Graph", element: page.element, shown };
}

function visit(changes, hash = "") {
  const { all, note } = routeOf().parameters;
  return go(address("/graph", { all, note, ...changes }) + hash);
}

class GraphPage {
  view = new GraphView((note) => visit({ note: note?.id }));
  finder = h("input", {
    type: "search",
    placeholder: "Find a note",
    "aria-label": "Find a note in the graph",
    oninput: () => this.#offer(),
  });
  choices = h("ul", { class: "choices" });
  unlinked = h("input", {
    type: "checkbox",
    onchange: () => visit({ all: this.unlinked.checked ? "1" : "" }),
  });
  totals = h("span");
  legend = h("ul", { class: "legend", "aria-label": "Folders by colour" });
  panel = h("aside", { class: "beside", "aria-label": "Selected note", tabindex: -1 });

  constructor() {
    const zoom = (label, sign, onclick) => h("button", { "aria-label": label, onclick }, sign);
    const stage = h(
      "div",
      { class: "stage" },
      h("h1", { class: "unseen" }, "Graph"),
      h("div", { class: "finder", onkeydown: (e) => this.#choose(e) }, this.finder, this.choices),
      this.view.canvas,
      h(
        "div",
        { class: "zoom segments" },
        zoom("Zoom out", "−", () => this.view.zoom(1 / 1.5)),
        zoom("Fit the graph", "Fit", () => this.view.fit()),
        zoom("Zoom in", "+", () => this.view.zoom(1.5)),
      ),
      h("footer", {}, this.legend, this.totals, h("label", {}, this.unlinked, "Unlinked notes")),
    );
    this.element = h("div", { class: "graph" }, stage, this.panel);
    this.element.addEventListener("click", (event) => this.#stayInGraph(event));
    this.element.addEventListener("keydown", ({ key }) => {
      if (key === "Escape" && !this.panel.hidden) visit({ note: "" });
    });
  }

  show(library, { all, line }, anchor, note) {
    this.library = library;
    const selected = library.byId.get(note?.id);
    const mustShowAll = !library.links.length || selected?.neighbours.size === 0;
    Object.assign(this.unlinked, { checked: mustShowAll || Boolean(all), disabled: mustShowAll });
    const wasReading = this.element.contains(document.activeElement) && document.activeElement.href;
    const scrolled = this.showing === location.href && this.panel.scrollTop;
    this.showing = location.href;
    this.panel.hidden = !note;
    this.panel.replaceChildren(note ? beside(note) : "");
    this.panel.scrollTop = scrolled || 0;
    const target = targetIn(this.panel, { line, anchor });
    if (target && !scrolled) unfolded(target).scrollIntoView({ block: "center" });
    if (wasReading) (note ? this.panel : this.view.canvas).focus({ preventScroll: true });

    const { notes, groups } = this.view.show(library, this.unlinked.checked, selected);
    this.totals.textContent = `${counted(notes.length, "note")} · ${counted(library.links.length, "link")}`;
    const keys = groups.map((name, index) =>
      h("li", { "data-group": index, title: name }, name.split("/").at(-1)),
    );
    this.legend.replaceChildren(...(keys.length > 1 ? keys : []));
    this.#offer();
  }

  #offer() {
    const notes = titled(this.library.byLinks, this.finder.value).slice(0, CHOICES_SHOWN);
    const choice = (note) =>
      h(
        "a",
        { href: noteAddress(note.id) },
        h("span", {}, note.title, h("small", {}, note.id)),
        h("small", {}, note.neighbours.size),
      );
    this.choices.replaceChildren(...notes.map((note) => h("li", {}, choice(note))));
  }

  #choose(event) {
    const stops = [this.finder, ...this.choices.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === this.finder) {
      event.preventDefault();
      stops[1]?.focus();
      stops[1]?.click();
    }
  }

  /** A link to a note selects it, except for the one that leaves for the reader. */
  #stayInGraph(event) {
    const link = event.target.closest("a[href^='/note/']:not(.button)");
    if (!link || !isPlainClick(event)) return;
    event.preventDefault();
    visit(routeOf(link).parameters, link.hash);
  }
}

function beside(note) {
  const close = h("button", { onclick: () => visit({ note: "" }) }, "Close");
  if (note instanceof Error) return h("p", { class: "actions" }, message(note.message), close);
  const open = h("a", { class: "button", href: noteAddress(note.id) }, "Open");
  return h(
    "div",
    {},
    h("p", { class: "actions" }, open, close),
    article(note),
    h("div", { class: "margin" }, linkLists(note)),
  );
}
