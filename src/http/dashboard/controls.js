// Buttons, forms and listings.

import { api, query } from "./api.js";
import { go, refresh, useData } from "./state.js";
import { attributeOf, problem, quiet, table } from "./text.js";
import { useRef, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

const PAGE_SIZE = 25;
const DAY_MS = 24 * 60 * 60 * 1000;

export const field = (label, control) => h("label", null, label, control);
export const input = (label, name, more) => field(label, h("input", { name, ...more }));
export const select = (label, name, choices, chosen) =>
  field(label, h("select", { name }, choices.map(([value, text = value]) => h("option", { value, defaultSelected: value === chosen }, text))));

export const checkbox = (label, name, more) => h("label", { class: "check" }, h("input", { type: "checkbox", name, ...more }), label);

// Runs one piece of work at a time, and keeps its failure.
function useAction() {
  const [state, setState] = useState({});
  async function run(work) {
    if (state.isBusy) return;
    setState({ isBusy: true });
    setState(await Promise.resolve().then(work).then(() => ({}), (error) => ({ failure: problem(error.message) })));
  }
  return { ...state, run };
}

// With `question`, it asks first. Afterwards the view is fetched again.
export function Button({ work, question, children }) {
  const { isBusy, failure, run } = useAction();
  const onClick = () => run(async () => (!question || confirm(question)) && (await work(), refresh()));
  return [h("button", { type: "button", "aria-busy": Boolean(isBusy), onClick }, children), failure];
}

// `work` gets the fields' values by name, and the value of the button that was pressed. `buttons` are their texts.
export function Form({ work, buttons, more, onInput, children }) {
  const { isBusy, failure, run } = useAction();
  function onSubmit(event) {
    event.preventDefault();
    const form = event.currentTarget;
    run(() => {
      checkFields(form);
      return work(Object.fromEntries(new FormData(form)), event.submitter?.value);
    });
  }
  return h("form", { onSubmit, onInput, noValidate: true, "aria-busy": Boolean(isBusy) },
    children, more, buttons.map((text) => h("button", { type: "submit", value: text }, text)), failure);
}

// The browser's own check says nothing about a field that is folded away.
function checkFields(form) {
  const wrong = form.querySelector(":is(input, select, textarea):invalid");
  if (!wrong) return;
  wrong.closest("details")?.setAttribute("open", "");
  wrong.focus();
  throw new Error(`${[...wrong.labels[0].childNodes].find((node) => node instanceof Text).data}: ${wrong.validationMessage}`);
}

// What `draw` makes of the data, or why there is none. Old data stays beside a failure to fetch it again.
export function loaded({ data, error }, draw) {
  return [
    error && [problem(error.message), h(Button, { work: () => {} }, "Try again")],
    data !== undefined ? draw(data) : !error && h("p", { role: "status", class: "quiet" }, "Loading…"),
  ];
}

// A listing of the API as a table, newest first.
export function Listing({ route, filters = {}, columns, empty, isBusy = () => false }) {
  const [pages, setPages] = useState(1);
  async function load(signal) {
    const items = [];
    let cursor;
    for (let page = 0; page < pages && cursor !== null; page++) {
      const found = await api(route + query({ ...filters, newest_first: true, limit: PAGE_SIZE, cursor }), { signal });
      items.push(...found.items);
      cursor = found.next_cursor;
    }
    return { items, cursor };
  }
  const listing = useData(route + query(filters), load, ({ items }) => items.some(isBusy));
  return loaded(listing, ({ items, cursor }) => [
    table(columns, items, empty),
    cursor && h("p", null, h(Button, { work: async () => setPages(pages + 1) }, "Show older")),
  ]);
}

// Records that are at hand, a page at a time.
export function Paged({ columns, records, empty, size }) {
  const [wanted, setPage] = useState(0);
  const last = Math.max(0, Math.ceil(records.length / size) - 1);
  const page = Math.min(wanted, last);
  const shown = records.slice(page * size, (page + 1) * size);
  const turn = (text, to) => h("button", { type: "button", disabled: to < 0 || to > last, onClick: () => setPage(to) }, text);
  return [
    table(columns, shown, empty, false),
    last > 0 && h("p", null, turn("Previous", page - 1), ` ${page * size + 1} to ${page * size + shown.length} of ${records.length} `, turn("Next", page + 1)),
  ];
}

// A result that rests on a form's fields. It is dropped when one changes, also while it is still being fetched.
export function useReview() {
  const [review, setReview] = useState(null);
  const edits = useRef(0);
  function forget() {
    edits.current++;
    setReview(null);
  }
  async function fetchReview(work) {
    const before = edits.current;
    const found = await work();
    if (edits.current === before) setReview(found);
  }
  return { review, forget, fetchReview };
}

// The filters stand in the address, so that they outlast a reload. `children` are further ones.
export function Filters({ view, values, children }) {
  return h(Form, { key: query(values), buttons: ["Show"], work: (typed) => go(view + query({ ...typed, user: typed.user.trim() })) },
    children,
    input("For user", "user", { defaultValue: values.user }),
    input("For attribute", "attribute", { defaultValue: values.attribute }),
    input("From (UTC)", "from", { type: "date", defaultValue: values.from }),
    input("To (UTC)", "to", { type: "date", defaultValue: values.to }));
}

// The same as the API takes them. The last day counts in full.
export function apiFilters({ from, to, ...others }) {
  return { ...others, attribute: attributeOf(others.attribute), since: from, until: to && new Date(Date.parse(to) + DAY_MS).toJSON() };
}

export const heading = (title, ...about) => [h("h1", null, title), about.length > 0 && quiet(about)];
