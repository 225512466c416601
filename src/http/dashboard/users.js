// A user's list as it is served, and the requests that cover them.

import { api, path } from "./api.js";
import { el, facts, field, figure, form, link, listing, quiet, refresh, section, table } from "./dom.js";
import { requestColumns } from "./request.js";

const itemColumns = {
  Rank: (_, place) => place + 1,
  Title: (item) => item.title ?? "–",
  Item: (item) => item.item_id,
  Score: (item) => figure(item.score, 3),
};

async function lookUp({ id }) {
  if (location.hash === path`#users/${id}`) refresh();
  else location.hash = path`users/${id}`;
}

async function found(id) {
  const list = await api(path`users/${id}/recommendations`);
  const modules = list.erased.map((one, place) => [place > 0 && ", ", link(`module/${one.module_version}`, `${one.attribute} (module ${one.module_version})`)]);
  return [
    el("div", { class: "columns" },
      section("Top 10", table(itemColumns, list.items, "There is nothing to recommend.", false)),
      section("How it was made",
        facts([
          ["Source", list.source === "model" ? `model ${list.model_version}` : "the popular list: the user is unknown, has no vector, or waits for an erasure"],
          ["Erased", modules.length ? modules : "nothing"],
        ]),
        el("p", null, link(path`report/${id}`, "The report for this user")))),
    section("Requests that cover them", await listing(path`unlearning-requests?user=${id}`, requestColumns, "None.")),
  ];
}

export async function users(id) {
  return [
    el("h1", null, id ? `User ${id}` : "Users"),
    form("Look up", lookUp, field("User id", el("input", { name: "id", value: id, required: true }))),
    id ? await found(id) : quiet("Enter an id to see the list that the user is served now."),
  ];
}
