// A person's rights over their data: a copy of it, a correction, and its deletion.

import { api, path } from "./api.js";
import { Button, Form, input, loaded, select } from "./controls.js";
import { download } from "./download.js";
import { useData, useRole } from "./state.js";
import { note, quiet, section } from "./text.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";
import { inPageWords } from "./wording.js";

// Those of the requests that list nobody else. They go into the person's own copy.
function reasonsInCopy({ user_id: id, other_ids: others }, requests) {
  const own = new Set([id, ...others]);
  return requests.filter((record) => record.reason && record.users.every((one) => own.has(one))).map((record) => `“${record.reason}”`);
}

function disclosure(id, reasons) {
  const warning = reasons.length > 0 && `The copy can have these reasons. Check that they name nobody else: ${reasons.join(", ")}.`;
  const disclose = (format) => api(path`users/${id}/disclosure?format=${format}`, { method: "POST" });
  return [warning && note(warning), h("p", null,
    h(Button, { work: async () => download(`data-of-user-${id}.html`, "text/html", await disclose("html")) }, "Download as a page"), " ",
    h(Button, { work: async () => download(`data-of-user-${id}.json`, "application/json", JSON.stringify(await disclose("json"), null, 2)) }, "Download as JSON"))];
}

function Corrections({ id }) {
  const [done, setDone] = useState("");
  const attributes = useData("attributes", (signal) => api("attributes", { signal }));
  async function clearLabel({ attribute }) {
    if (!confirm(`Clear the label ${attribute} of user ${id}?`)) return;
    const { warnings } = await api(path`users/${id}/attributes`, { method: "PUT", body: { [attribute]: null } });
    setDone([`User ${id} has no label for ${attribute} now.`, ...warnings.map((warning) => ` Warning: ${inPageWords(warning)}.`)]);
  }
  async function deleteInteraction(typed) {
    const item = typed.item.trim();
    if (!confirm(`Delete the interaction of user ${id} with item ${item}?`)) return;
    setDone("");
    const { existed } = await api(path`users/${id}/interactions/${item}`, { method: "DELETE" });
    if (!existed) throw new Error(`There is no such interaction: user ${id} has none with an item whose id is ${item}. A title is no id.`);
    setDone(`User ${id} has no interaction with item ${item} now.`);
  }
  return [
    loaded(attributes, ({ items }) => items.length > 0 &&
      h(Form, { work: clearLabel, buttons: ["Clear the label"] }, select("Label", "attribute", items.map(({ name }) => [name])))),
    h(Form, { work: deleteInteraction, buttons: ["Delete the interaction"] }, input("Item id", "item", { required: true })),
    h("p", { role: "status" }, done),
  ];
}

export function UserData({ user, requests }) {
  const id = user.user_id;
  const isKnown = user.known || user.other_ids.length > 0;
  // After a deletion a request keeps a digest of the id, and nothing more to delete.
  const isListed = requests.some((record) => record.users.includes(id) || !user.deletions.length);
  const { mayObject, mayDisclose } = useRole();
  const question = `Delete user ${id}, with their labels and history? This cannot be undone.`;
  return [
    section("Access to their data", mayDisclose
      ? [quiet("All that is held about them, with their labels. Each download is logged."), disclosure(id, reasonsInCopy(user, requests))]
      : quiet("It shows their labels, so it needs the admin key, or a key that may disclose.")),
    mayObject && (isKnown || isListed) && section("Correct or delete",
      isKnown && h(Corrections, { id }),
      h(Button, { work: () => api(path`users/${id}`, { method: "DELETE" }), question }, "Delete this user")),
  ];
}
