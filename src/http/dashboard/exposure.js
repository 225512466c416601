// Who is shown what: each category's gap between the classes, before and after.

import { change, figure, quiet, table } from "./text.js";
import { h } from "./vendor/preact.js";

const MAX_ROWS = 12;
const nameOf = (row) => row.title ?? row.name;
const points = (share) => figure(share * 100, 1);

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
    h("span", null, nameOf(row), h("small", null, ` more for ${row.most}`)),
    h("div", { class: "track", "aria-hidden": true },
      h("span", { class: "chance", style: `left: ${place(0)}%` }), marks("before", row.gap_before), marks("after", row.gap_after)),
    h("span", null, change(row.gap_before.value * 100, row.gap_after.value * 100, 1)),
  ];
  return h("div", { class: "plot exposure" }, rows.map(line));
}

const itemColumns = {
  Item: nameOf,
  "Percent of top-10 places": (row) =>
    Object.keys(row.before).map((name) => h("small", null, `${name}: ${points(row.before[name])} → ${points(row.after[name])}`)),
};

export function exposure({ categories, items }) {
  const rows = (categories.length ? categories : items).slice(0, MAX_ROWS);
  return rows.length > 0 && [
    plot(rows),
    quiet("The gap between the classes ", h("span", { class: "before" }, "■ before"), " and ", h("span", { class: "after" }, "● after"),
      ", in percentage points of top-10 places, with 95% intervals. The dashed line is no gap."),
    h("details", null, h("summary", null, "The items with the widest gaps"), table(itemColumns, items, "None.", false)),
  ];
}
