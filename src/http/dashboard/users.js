// One user: the list that they are served, the profiling switch, and the requests that cover them.

import { api, path, query } from "./api.js";
import { Button, Form, heading, input, loaded } from "./controls.js";
import { Deletions } from "./deletions.js";
import { Requests, nextSync } from "./requests.js";
import { go, useData, useRole } from "./state.js";
import { figure, joined, link, note, problem, quiet, section, table } from "./text.js";
import { UserData } from "./user_data.js";
import { h } from "./vendor/preact.js";
import { inPageWords } from "./wording.js";

const itemColumns = {
  Rank: (_, place) => place + 1,
  Title: (item) => item.title ?? "–",
  Item: (item) => item.item_id,
  Score: (item) => figure(item.score, 3),
};

function erased({ erased: modules, popular_because: why }) {
  if (why) return `They get the popular list, because ${inPageWords(why)}.`;
  const links = modules.map((one) => link(`module/${one.module_version}`, `${one.attribute} (module ${one.module_version})`));
  return links.length ? ["Erased for them: ", joined(links), "."] : "No attribute is erased for them.";
}

function topTen(list) {
  if (!list) return quiet("A list tells of a person's history, so only the admin key is shown it here.");
  return [
    table(itemColumns, list.items, "There is nothing to recommend.", false),
    quiet(list.source === "model" ? `From model ${list.model_version}.` : "The popular list, which uses no vector."),
  ];
}

function otherIds({ user_id: id, other_ids: others }, mayObject) {
  const undo = (other) => h(Button, {
    work: () => api(path`users/${id}/ids/${other}`, { method: "DELETE" }),
    question: `Part ${other} from user ${id}? Each keeps its own interactions, and every request goes on covering both.`,
  }, "Undo the merge");
  return section("Their other ids",
    quiet("Merges have made these one person. All that this page shows or does holds for every one of them."),
    table({ Id: (other) => link(path`users/${other}`, other), ...(mayObject && { Action: undo }) }, others, "", false));
}

const switchesOff = (record) => record.attribute === "*" && record.status === "active" && !record.user_removed;

function User({ id }) {
  const { isAdmin, mayObject } = useRole();
  async function load(signal) {
    const routes = [path`users/${id}`, path`users/${id}/profiling`, `unlearning-requests${query({ user: id, scope: "users", with_removals: true, newest_first: true })}`];
    const [user, profiling, { items: requests }] = await Promise.all(routes.map((route) => api(route, { signal })));
    return { user, profiling, requests, list: isAdmin && user.known && (await api(path`users/${id}/recommendations`, { signal })) };
  }
  const switchTo = (enabled) => () => api(path`users/${id}/profiling`, { method: "PUT", body: { enabled } });

  return loaded(useData(id, load), ({ user, profiling: { enabled }, requests, list }) => [
    !user.known && !user.other_ids.length && (user.deletions.length ? note("This user was deleted.") : problem("There is no such user. A request that lists this id covers whoever comes under it.")),
    user.deletions.length > 0 && section("Deletion", h(Deletions, { user: id })),
    user.other_ids.length > 0 && otherIds(user, mayObject),
    user.known && [section("What applies now", h("p", null, erased(user))), section("Top 10", topTen(list))],
    section("Profiling",
      h("p", null, enabled ? "It is on." : "It is off: they get the popular list, and are left out of training."),
      mayObject && h(Button, { work: switchTo(!enabled), question: `Switch profiling ${enabled ? "off" : "on"} for user ${id}?${nextSync(requests.filter(switchesOff))}` }, enabled ? "Switch it off" : "Switch it on")),
    section("Their requests",
      h(Requests, { filters: { user: id }, user: id, empty: "None." }),
      h("p", null, link(path`report/${id}`, "The report for this user"))),
    h(UserData, { user, requests }),
  ]);
}

export function Users({ name: id }) {
  return [
    heading(id ? `User ${id}` : "Users"),
    h(Form, { buttons: ["Look up"], work: (typed) => go(path`users/${typed.id.trim()}`) }, input("User id", "id", { defaultValue: id, required: true })),
    id ? h(User, { id }) : [quiet("Enter an id to see what applies to that user now."), section("Deletions", h(Deletions))],
  ];
}
