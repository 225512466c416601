// One user: the list that they are served, the profiling switch, and the requests that cover them.

import { api, path } from "./api.js";
import { Button, Form, heading, input, loaded } from "./controls.js";
import { unknownAmong } from "./ids.js";
import { Requests } from "./requests.js";
import { go, useData, useRole } from "./state.js";
import { facts, figure, joined, link, problem, quiet, section, table } from "./text.js";
import { h } from "./vendor/preact.js";

const itemColumns = {
  Rank: (_, place) => place + 1,
  Title: (item) => item.title ?? "–",
  Item: (item) => item.item_id,
  Score: (item) => figure(item.score, 3),
};

function served(list) {
  const modules = list.erased.map((one) => link(`module/${one.module_version}`, `${one.attribute} (module ${one.module_version})`));
  return h("div", { class: "columns" },
    section("Top 10", table(itemColumns, list.items, "There is nothing to recommend.", false)),
    section("How it was made", facts([
      ["Source", list.source === "model" ? `model ${list.model_version}` : "the popular list, which uses no vector"],
      ["Erased", list.source !== "model" ? null : modules.length ? joined(modules) : "nothing"],
    ])));
}

function User({ id }) {
  const { isAdmin, mayObject } = useRole();
  async function load(signal) {
    const isUnknown = mayObject && (await unknownAmong([id])).size > 0;
    const profiling = await api(path`users/${id}/profiling`, { signal });
    return { isUnknown, profiling, list: isAdmin && !isUnknown && (await api(path`users/${id}/recommendations`, { signal })) };
  }
  const switchTo = (enabled) => () => api(path`users/${id}/profiling`, { method: "PUT", body: { enabled } });
  return loaded(useData(id, load), ({ isUnknown, profiling: { enabled }, list }) => [
    isUnknown && problem("There is no such user. A request that lists this id covers whoever comes under it."),
    list && served(list),
    section("Profiling",
      h("p", null, enabled ? "It is on." : "It is off: they get the popular list."),
      mayObject && h(Button, { work: switchTo(!enabled), question: `Switch profiling ${enabled ? "off" : "on"} for user ${id}?` }, enabled ? "Switch it off" : "Switch it on")),
    section("Requests that cover them",
      h(Requests, { filters: { user: id }, user: id, empty: "None." }),
      h("p", null, link(path`report/${id}`, "The report for this user"))),
  ]);
}

export function Users({ name: id }) {
  return [
    heading(id ? `User ${id}` : "Users"),
    h(Form, { buttons: ["Look up"], work: (typed) => go(path`users/${typed.id.trim()}`) }, input("User id", "id", { defaultValue: id, required: true })),
    id ? h(User, { id }) : quiet("Enter an id to see what applies to that user now."),
  ];
}
