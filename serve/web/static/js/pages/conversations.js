// The conversations with assistants, and one of them, read from top to bottom.

import { address } from "../addresses.js";
import { request } from "../api.js";
import { build, h } from "../dom.js";
import { advice, badge, blank, clock, counted, day, exitBadge, facts, moment } from "../parts.js";
import { moreButton } from "../router.js";
import { duration } from "./timeline.js";

const BATCH = 100;

export async function conversationsPage({ parameters: { shown }, state, signal }) {
  const { conversations, hasMore } = await request("/ui/conversations", { shown }, { signal });
  const title = "Conversations";
  if (!conversations.length) {
    const first = h("p", {}, advice(state.advice.first.conversations));
    return { title, element: blank("No conversation is indexed", first) };
  }
  const element = h(
    "div",
    { class: "page" },
    h("h1", {}, title),
    h("ul", { class: "hits conversations" }, conversations.map(entry)),
    hasMore && moreButton("Show more", { shown: conversations.length + BATCH }),
  );
  return { title, element };
}

function entry({ reference, title, client, project, ended, commands }) {
  const link = h(
    "a",
    { class: "hit-title", href: address("/conversation", { at: reference }) },
    title,
  );
  const head = h("div", { class: "hit-head" }, badge(client, "conversation"), link, day(ended));
  const known = facts(project, commands > 0 && counted(commands, "command"));
  return h("li", {}, h("div", { class: "hit" }, head, h("p", { class: "purpose" }, known)));
}

export async function conversationPage({ parameters: { at, q, start, shown }, signal }) {
  const talk = await request("/ui/conversation", { at, q, start, shown }, { signal });
  const rows = talk.turns.map((turn, index) => row(turn, talk.turns[index - 1], talk.client));
  const [first, end] = [Math.max(talk.start - BATCH, 0), talk.start + rows.length];
  const totals = [
    counted(talk.total, "turn"),
    talk.commands > 0 && counted(talk.commands, "command"),
  ];
  const element = h(
    "div",
    { class: "page conversation" },
    h("p", { class: "path" }, talk.project),
    h("h1", {}, talk.title),
    h(
      "p",
      { class: "facts" },
      badge(talk.client, "conversation"),
      h("span", {}, facts(moment(talk.started), ...totals)),
    ),
    talk.start > 0 && moreButton("Show earlier", { start: first, shown: end - first }),
    h("ul", { class: "turns" }, rows),
    end < talk.total && moreButton("Show later", { start: talk.start, shown: rows.length + BATCH }),
  );
  const hit = talk.hit !== null && rows[talk.hit - talk.start];
  if (hit) hit.classList.add("target");
  // A match in the command itself is no reason to unfold its output.
  return { title: talk.title, element, target: hit && (hit.querySelector("mark") ?? hit) };
}

const speakerOf = (turn) => (turn.role === "user" || turn.runner === "user" ? "user" : "assistant");

function row(turn, previous, client) {
  const speaker = speakerOf(turn);
  const isNew = !previous || speakerOf(previous) !== speaker;
  const isAnotherDay = previous && day(turn.date).textContent !== day(previous.date).textContent;
  const when = (isAnotherDay ? moment : clock)(turn.date);
  return h(
    "li",
    { class: "turn", "data-speaker": speaker, "data-role": turn.role },
    isNew &&
      h("p", { class: "speaker" }, h("strong", {}, speaker === "user" ? "You" : client), when),
    turn.role === "command" ? run(turn) : h("div", { class: "prose" }, build(turn.body)),
  );
}

function run(turn) {
  const label = facts(
    turn.output && `Output, ${counted(turn.outputLines, "line")}`,
    duration(turn.duration_ms),
  );
  const outcome = [exitBadge(turn.exit_status), " ", label];
  return [
    turn.purpose && h("p", { class: "purpose" }, turn.purpose),
    h(
      "div",
      { class: "code", "data-failed": Boolean(turn.exit_status) },
      build(turn.body),
      turn.output
        ? h("details", {}, h("summary", {}, outcome), build(turn.output))
        : Boolean(turn.exit_status) && h("p", { class: "outcome" }, outcome),
    ),
  ];
}
