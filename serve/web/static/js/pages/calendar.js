// A year of activity, with a square for each day.

import { h } from "../dom.js";
import { counted, dateOf } from "../parts.js";
import { refined } from "../router.js";

const SHADES = 4;
const STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 };
const monthName = new Intl.DateTimeFormat(undefined, { month: "short", timeZone: "UTC" }).format;
export const dayName = new Intl.DateTimeFormat(undefined, { dateStyle: "full" }).format;

/** `counts` are by day, the earliest first. */
export function calendar(counts, parameters) {
  const years = [...new Set(Object.keys(counts).map((day) => day.slice(0, 4)))];
  if (!years.length) return null;
  const wanted = parameters.year ?? parameters.day?.slice(0, 4);
  const year = years.includes(wanted) ? wanted : years.at(-1);
  const active = Object.entries(counts).filter(([day]) => day.startsWith(year));
  const sorted = active.map(([, count]) => count).sort((a, b) => a - b);
  const shade = (count) => Math.ceil((SHADES * (sorted.lastIndexOf(count) + 1)) / sorted.length);
  const stop =
    counts[parameters.day] && parameters.day.startsWith(year) ? parameters.day : active.at(-1)[0];

  const grid = h("div", { class: "days", onkeydown: moveAmongDays });
  const date = new Date(`${year}-01-01`);
  for (let cell = (date.getUTCDay() + 6) % 7; date.getUTCFullYear() === Number(year); cell++) {
    const day = date.toISOString().slice(0, 10);
    const isChosen = day === parameters.day;
    const label = `${dayName(dateOf(day))}: ${counted(counts[day] ?? 0, "command")}`;
    const link = {
      href: refined({ day: !isChosen && day, at: "" }),
      title: label,
      "aria-label": label,
      "aria-current": isChosen && "date",
      "data-shade": counts[day] && shade(counts[day]),
      tabindex: day === stop ? 0 : -1,
    };
    const column = Math.floor(cell / 7) + 1;
    const square = grid.appendChild(counts[day] ? h("a", link) : h("span"));
    square.style.gridArea = `${(cell % 7) + 2} / ${column}`;
    if (date.getUTCDate() === 1) {
      grid.appendChild(h("small", {}, monthName(date))).style.gridArea =
        `1 / ${column} / 2 / span 4`;
    }
    date.setUTCDate(date.getUTCDate() + 1);
  }
  const yearLink = (each) =>
    h(
      "a",
      { class: "chip", href: refined({ year: each }), "aria-current": each === year && "true" },
      each,
    );
  const total = `${counted(
    sorted.reduce((a, b) => a + b),
    "command",
  )} on ${counted(sorted.length, "day")}`;
  return h(
    "nav",
    { class: "calendar", "aria-label": "Calendar" },
    h("p", { class: "chips" }, h("span", {}, total), years.map(yearLink)),
    h("div", { class: "scrolls" }, grid),
  );
}

/** The calendar is one stop for Tab, and the arrows go from one active day to the next. */
function moveAmongDays(event) {
  if (!STEPS[event.key]) return;
  event.preventDefault();
  const days = [...event.currentTarget.querySelectorAll("a")];
  days[days.indexOf(event.target) + STEPS[event.key]]?.focus();
}
