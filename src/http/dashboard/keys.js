// The named keys.

import { api, key, path } from "./api.js";
import { Button, Form, checkbox, heading, input, loaded, select } from "./controls.js";
import { Caller, identifyAgain, refresh, useData } from "./state.js";
import { note, section, table, tag, time } from "./text.js";
import { useContext, useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

const ROLES = [
  ["officer", "officer: objections and evidence"],
  ["auditor", "auditor: reads the evidence"],
  ["read", "read: vectors, and lists that tell nothing of a history"],
  ["serve", "serve: lists and interactions"],
  ["erase", "erase: that, and vectors"],
  ["data", "data: feeds of items, labels and interactions"],
  ["admin", "admin: everything"],
];

function revocation(one, all) {
  const isLast = one.role === "admin" && !all.some((other) => other !== one && other.role === "admin" && !other.revoked_at);
  const lockout = " It is the only admin key. Unless the server has RECUSE_ADMIN_KEY, that locks everyone out of the keys and settings, " +
    "until someone runs on the server: recuse keys create NAME --role admin";
  return h(Button, { work: () => api(path`keys/${one.name}`, { method: "DELETE" }), question: `Revoke the key ${one.name}?${isLast ? lockout : ""}` }, "Revoke");
}

const columns = (all) => ({
  Name: (one) => one.name,
  Role: (one) => [one.role, one.max_depth && h("small", null, `the top ${one.max_depth} only`), one.may_disclose && h("small", null, "may disclose")],
  Created: (one) => [time(one.created_at), h("small", null, `by ${one.created_by}`)],
  State: (one) => one.revoked_at
    ? [tag("revoked"), " ", time(one.revoked_at)]
    : revocation(one, all),
});

function NewKey() {
  const isOpen = useContext(Caller).actor === "no_key";
  const [created, setCreated] = useState(null);
  async function work({ name, role, depth, disclose }) {
    const made = await api("keys", { method: "POST", body: { name, role, may_disclose: Boolean(disclose), ...(depth && { max_depth: Number(depth) }) } });
    // The first key closes the service, so this tab goes on with it.
    if (isOpen) key.set(made.key);
    identifyAgain();
    setCreated(made);
    refresh();
  }
  return [
    isOpen && note("The service is open now. With its first key, every call needs one, so begin with an admin key."),
    h(Form, { work, buttons: ["Create the key"] },
      input("Name", "name", { required: true, maxLength: 64 }),
      select("Role", "role", isOpen ? ROLES.slice(-1) : ROLES),
      input("Deepest list, for serve and erase", "depth", { type: "number", min: 1 }),
      checkbox("May disclose a person's data, with their labels", "disclose")),
    created && note(`Copy the key for ${created.name} now, since it is not shown again: `, h("code", null, created.key)),
  ];
}

export function Keys() {
  return [
    heading("Keys", "The log and the report name the key that did each thing."),
    section("New key", h(NewKey)),
    section("Named keys", loaded(useData("keys", (signal) => api("keys", { signal })), ({ items }) => table(columns(items), items, "There are none."))),
  ];
}
