// Who is shown what: each category's gap between the classes, before and after.

import { figure, quiet, table } from "./text.js";
import { h } from "./vendor/preact.js";

const nameOf = (row) => row.title ?? row.name;
const points = (share) => figure(share * 100, 1);
const shares = (row) => Object.keys(row.before).map((name) => h("small", null, `${name}: ${points(row.before[name])} → ${points(row.after[name])}`));
const width = (row) => Math.max(row.gap_before.value, Math.abs(row.gap_after.value));
const leaders = (row) => (row.gap_after.value < 0 ? ` more for ${row.most}, then for ${row.least}` : ` more for ${row.most}`);

function plot(rows) {
  const gaps = rows.flatMap((row) => [row.gap_before, row.gap_after]);
  const lowest = Math.min(0, ...gaps.map(({ low }) => low));
  const highest = Math.max(0.01, ...gaps.map(({ high }) => high));
  const place = (share) => ((share - lowest) / (highest - lowest)) * 100;
  const marks = (when, { value, low, high }) => [
    h("span", { class: `range ${when}`, style: `left: ${place(low)}%; right: ${100 - place(high)}%` }),
    h("span", { class: `dot ${when}`, style: `left: ${place(value)}%` }),
  ];
  const line = (row) => [
    h("span", null, nameOf(row), h("small", null, leaders(row))),
    h("div", { class: "track", "aria-hidden": true },
      h("span", { class: "chance", style: `left: ${place(0)}%` }), marks("before", row.gap_before), marks("after", row.gap_after)),
    h("span", { class: "shares" }, shares(row)),
  ];
  return h("div", { class: "plot exposure" }, rows.map(line));
}

const itemColumns = {
  Item: nameOf,
  "Percent of top-10 places": shares,
};

export function exposure({ categories, items }) {
  const rows = (categories.length ? categories : items).toSorted((left, right) => width(right) - width(left));
  return rows.length > 0 && [
    plot(rows),
    quiet("The gap between the classes ", h("span", { class: "before" }, "■ before"), " and ", h("span", { class: "after" }, "● after"),
      ", in percentage points of top-10 places, with 95% intervals. The dashed line is no gap, and left of it the other class leads. ",
      "The widest gaps, before or after, come first. Beside each is every class’s percent of its own places."),
    h("details", null, h("summary", null, "The items with the widest gaps"), table(itemColumns, items, "None.", false)),
  ];
}
