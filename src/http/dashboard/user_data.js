// A person's rights over their data: a copy of it, a correction, and its deletion.

import { api, path } from "./api.js";
import { Button, Form, input, loaded, select } from "./controls.js";
import { download } from "./download.js";
import { useData, useRole } from "./state.js";
import { quiet, section } from "./text.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

function disclosure(id) {
  const disclose = (format) => api(path`users/${id}/disclosure?format=${format}`, { method: "POST" });
  return h("p", null,
    h(Button, { work: async () => download(`data-of-user-${id}.html`, "text/html", await disclose("html")) }, "Download as a page"), " ",
    h(Button, { work: async () => download(`data-of-user-${id}.json`, "application/json", JSON.stringify(await disclose("json"), null, 2)) }, "Download as JSON"));
}

function Corrections({ id }) {
  const [done, setDone] = useState("");
  const attributes = useData("attributes", (signal) => api("attributes", { signal }));
  async function clearLabel({ attribute }) {
    if (!confirm(`Clear the label ${attribute} of user ${id}?`)) return;
    const { warnings } = await api(path`users/${id}/attributes`, { method: "PUT", body: { [attribute]: null } });
    setDone([`User ${id} has no label for ${attribute} now.`, ...warnings.map((warning) => ` Warning: ${warning}.`)]);
  }
  async function deleteInteraction(typed) {
    const item = typed.item.trim();
    if (!confirm(`Delete the interaction of user ${id} with item ${item}?`)) return;
    await api(path`users/${id}/interactions/${item}`, { method: "DELETE" });
    setDone(`User ${id} has no interaction with item ${item} now.`);
  }
  return [
    loaded(attributes, ({ items }) => items.length > 0 &&
      h(Form, { work: clearLabel, buttons: ["Clear the label"] }, select("Label", "attribute", items.map(({ name }) => [name])))),
    h(Form, { work: deleteInteraction, buttons: ["Delete the interaction"] }, input("Item id", "item", { required: true })),
    h("p", { role: "status" }, done),
  ];
}

export function UserData({ id, isKnown }) {
  const { mayObject, mayDisclose } = useRole();
  const question = `Delete user ${id}, with their labels and history? This cannot be undone.`;
  return [
    section("Access to their data", mayDisclose
      ? [quiet("All that is held about them, with their labels. Each download is logged."), disclosure(id)]
      : quiet("It shows their labels, so it needs the admin key, or a key that may disclose.")),
    mayObject && isKnown && section("Correct or delete",
      h(Corrections, { id }),
      h(Button, { work: () => api(path`users/${id}`, { method: "DELETE" }), question }, "Delete this user")),
  ];
}
