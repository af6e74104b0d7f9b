// What opens under a command: its blanks to fill in, and what each of its words does.

import { amend, routeOf } from "./addresses.js";
import { request } from "./api.js";
import { build, byId, h } from "./dom.js";
import { toast } from "./toast.js";

// By label, so that an address typed once serves the next command. Values may be private, so
// they are neither in the page's address nor stored, and a masked one is not even kept here.
const typed = new Map();

export function startExplaining() {
  addEventListener("click", async ({ target }) => {
    const button = target.closest("button[data-explain]");
    if (!button) return;
    const opens = button.ariaExpanded !== "true";
    close();
    amend({ explain: opens && button.dataset.explain });
    if (!opens) return;
    await open(button).catch((error) => (close(), toast(error.message)));
    button.parentElement.scrollIntoView({ block: "nearest" });
  });
}

export async function reopenExplanation() {
  const { explain } = routeOf().parameters;
  const button = explain && byId("main").querySelector(`[data-explain="${CSS.escape(explain)}"]`);
  if (button) await open(button).catch(close);
}

function close() {
  for (const button of document.querySelectorAll("[data-explain][aria-expanded=true]")) {
    button.ariaExpanded = false;
    button.parentElement.querySelector(".explanation")?.remove();
  }
}

function explained(reference, values) {
  const fills = [...values].map(([label, value]) => [`fill.${label}`, value]);
  return request("/ui/command", { reference, ...Object.fromEntries(fills) });
}

async function open(button) {
  button.ariaExpanded = true;
  const reference = button.dataset.explain;
  const answer = await explained(reference, typed);
  if (button.ariaExpanded !== "true" || button.parentElement.querySelector(".explanation")) return;
  const known = answer.parts.some(({ meaning }) => meaning);
  const panel = h(
    "div",
    { class: "explanation" },
    answer.blanks.length > 0 && blanks(reference, answer),
    known ? h("dl", {}, answer.parts.map(part)) : h("p", {}, "The catalogue knows none of this."),
  );
  button.parentElement.append(panel);
}

const part = ({ words, meaning, role }) =>
  h("div", { "data-role": role }, h("dt", {}, h("code", {}, words)), h("dd", {}, meaning));

function blanks(reference, answer) {
  const values = new Map(typed);
  const result = h("div", { class: "filled" }, build([answer.filled]));
  let filling;
  function fill({ label, isMask }, value) {
    values.set(label, value);
    if (!isMask) typed.set(label, value);
    result.querySelector(".copy").disabled = true; // it still holds the command as it was
    const own = (filling = explained(reference, values).then(
      ({ filled }) => own === filling && result.replaceChildren(...build([filled])),
      (error) => toast(error.message),
    ));
  }
  async function copyOnEnter({ key, isComposing }) {
    if (key !== "Enter" || isComposing) return;
    await filling;
    result.querySelector(".copy").click();
  }
  const field = (blank) =>
    h(
      "label",
      {},
      blank.label,
      h("input", {
        value: values.get(blank.label),
        placeholder: blank.original,
        maxlength: 1000,
        autocomplete: "off",
        autocapitalize: "off",
        spellcheck: "false",
        oninput: ({ target }) => fill(blank, target.value),
        onkeydown: copyOnEnter,
      }),
    );
  return [h("div", { class: "blanks" }, answer.blanks.map(field)), result];
}
