// Shows the view that the address names, or why it cannot be shown.

import { key } from "./api.js";
import { button, el, field, form, problem, quiet, refresh } from "./dom.js";
import { erasure } from "./erasure.js";
import { events } from "./events.js";
import { report } from "./report.js";
import { request } from "./request.js";
import { users } from "./users.js";
import { comparison, module, versions } from "./versions.js";

// Each view, and the tab that it belongs to. A view gets the rest of the address, and a signal that it was left.
const views = new Map(Object.entries({
  erasure: [erasure], request: [request, "erasure"], users: [users], versions: [versions],
  module: [module, "versions"], comparison: [comparison, "versions"], events: [events], report: [report],
}));
const main = document.querySelector("main");
const forget = document.querySelector("#forget");
let current;

function failure(error) {
  if (![401, 403].includes(error.status)) {
    return [el("h1", null, "This view cannot be shown"), problem(error), button("Try again", async () => refresh())];
  }
  const input = el("input", { name: "key", type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const use = async (values) => {
    key.set(values.key.trim());
    refresh();
  };
  return [
    el("h1", null, "This service needs its admin key"),
    key.get() ? problem(error) : quiet("It is the server's RECUSE_ADMIN_KEY. This tab keeps it until you close it."),
    form("Open", use, field("Admin key", input)),
  ];
}

async function show(event) {
  current?.abort();
  const { signal } = (current = new AbortController());
  const [name, rest = ""] = (location.hash.slice(1) || "erasure").split("/");
  const [view, tab = name] = views.get(name) ?? [erasure, "erasure"];
  document.querySelectorAll("nav a").forEach((one) => (one.ariaCurrent = one.hash === `#${tab}` ? "page" : null));
  forget.hidden = !key.get();
  if (event?.type !== "refresh") main.replaceChildren(el("p", { role: "status", class: "quiet" }, "Loading…"));

  const content = await Promise.resolve().then(() => view(decodeURIComponent(rest), signal)).catch(failure);
  if (signal.aborted) return;
  main.replaceChildren(el("div", null, content));
  document.title = `${main.querySelector("h1").textContent} – recuse`;
  // The focused control has just been replaced, so the keyboard goes on from the top of the view.
  if (event) main.focus({ preventScroll: true });
}

forget.onclick = () => {
  key.set(null);
  refresh();
};
addEventListener("hashchange", show);
addEventListener("refresh", show);
show();
