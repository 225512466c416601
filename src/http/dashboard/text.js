// Values as they are shown. Preact puts text in as text, and never parses it as HTML.

import { h } from "./vendor/preact.js";

export const words = (name) => name.replaceAll("_", " ");
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const figure = (value, digits = 2) => value?.toFixed(digits) ?? "–";
export const percent = (value) => (value == null ? "–" : `${(value * 100).toFixed(0)}%`);
export const change = (before, after, digits) => `${figure(before, digits)} → ${figure(after, digits)}`;
export const joined = (parts) => parts.filter(Boolean).map((part, place) => [place > 0 && ", ", part]);
export const attributeName = (name) => (name === "*" ? "no profiling" : name);

export const attributeOf = (typed) => (typed?.trim().toLowerCase() === attributeName("*") ? "*" : typed);

export const tag = (name) => h("span", { class: `tag ${name}` }, words(name));
export const quiet = (...text) => h("p", { class: "quiet" }, text);
export const note = (...text) => h("p", { class: "note" }, text);
export const problem = (...text) => h("p", { class: "problem", role: "alert" }, text);
export const section = (title, ...content) => h("section", null, h("h2", null, title), content);
export const link = (target, ...text) => h("a", { href: `#${target}` }, text);
export const time = (at) => at && h("time", { datetime: at }, `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`);
export const facts = (pairs) => h("dl", null, pairs.map(([name, value]) => value != null && [h("dt", null, name), h("dd", null, value)]));

export const AUC = "AUC is how often an attacker tells two users of different classes apart: 0.5 is chance, and 1 is certainty.";
export const NDCG = "NDCG@10 is the accuracy of a top 10: it is higher when what the user goes on to choose stands nearer the top.";

// `columns` maps each heading to the function that fills its cells.
export function table(columns, records, empty, wide = true) {
  if (!records.length) return quiet(empty);
  const cells = (record, place) =>
    Object.entries(columns).map(([name, cell]) => h("td", { "data-column": name }, h("div", null, cell(record, place))));
  return h("table", { class: wide ? "wide" : null },
    h("thead", null, h("tr", null, Object.keys(columns).map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", null, records.map((record, place) => h("tr", { key: record.id ?? record.version ?? place }, cells(record, place)))));
}
