// Building blocks of the views. Text is only ever appended as text, never parsed as HTML.

import { api } from "./api.js";

// Children that are null or false are left out.
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const words = (name) => name.replaceAll("_", " ");
export const tag = (name) => el("span", { class: `tag ${name}` }, words(name));
export const quiet = (...text) => el("p", { class: "quiet" }, text);
export const problem = (error) => el("p", { class: "problem", role: "alert" }, error.message ?? error.detail);
export const section = (title, ...content) => el("section", null, el("h2", null, title), content);
export const link = (target, ...text) => el("a", { href: `#${target}` }, text);
export const field = (label, input) => el("label", null, label, input);
export const select = (name, choices) => el("select", { name }, choices.map(([value, text]) => el("option", { value }, text)));
export const time = (at) => at && el("time", { datetime: at }, new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }));
export const figure = (value, digits = 2) => value?.toFixed(digits) ?? "–";
export const percent = (value) => (value == null ? "–" : `${(value * 100).toFixed(0)}%`);
export const change = (before, after, digits) => `${figure(before, digits)} → ${figure(after, digits)}`;
export const facts = (pairs) => el("dl", null, pairs.map(([name, value]) => value != null && [el("dt", null, name), el("dd", null, value)]));

// Draws the current view again, with fresh data.
export const refresh = () => dispatchEvent(new Event("refresh"));

// Runs `work` unless it is running already, and shows its failure in `outlet`.
function action(work, outlet) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    outlet.replaceChildren();
    await work(control).catch((error) => outlet.append(problem(error)));
    control.ariaBusy = "false";
  };
}

// With `question`, it asks first.
export function button(text, work, question) {
  const outlet = el("span");
  const confirmed = async () => (!question || confirm(question)) && work();
  return [el("button", { type: "button", onclick: action(confirmed, outlet) }, text), outlet];
}

// `work` gets the fields' values by name.
export function form(text, work, fields, more) {
  const outlet = el("div");
  const submit = action((node) => work(Object.fromEntries(new FormData(node))), outlet);
  return el("form", { onsubmit: submit }, fields, el("button", { type: "submit" }, text), more, outlet);
}

// `columns` maps each heading to the function that fills its cells.
const rows = (columns, records) =>
  records.map((record, place) =>
    el("tr", null, Object.entries(columns).map(([name, cell]) => el("td", { "data-column": name }, el("div", null, cell(record, place))))));

export function table(columns, records, empty, wide = true) {
  if (!records.length) return quiet(empty);
  const head = el("tr", null, Object.keys(columns).map((name) => el("th", { scope: "col" }, name)));
  return el("table", { class: wide && "wide" }, el("thead", null, head), el("tbody", null, rows(columns, records)));
}

// A listing of the API as a table, newest first, with a button for each further page.
export async function listing(route, columns, empty) {
  const first = `${route}${route.includes("?") ? "&" : "?"}newest_first=true&limit=25`;
  let page = await api(first);
  const shown = table(columns, page.items, empty);
  const older = el("p", { hidden: !page.next_cursor }, button("Show older", async () => {
    page = await api(`${first}&cursor=${page.next_cursor}`);
    shown.tBodies[0].append(...rows(columns, page.items));
    older.hidden = !page.next_cursor;
  }));
  return [shown, older];
}
