// One request: its progress, its audit, and its withdrawal.

import { api, path } from "./api.js";
import { audit } from "./audit.js";
import { button, el, facts, link, problem, quiet, refresh, section, tag, time } from "./dom.js";

const isPending = ({ status }) => status === "queued" || status === "training";

function covers({ users }) {
  if (!users) return "everyone";
  if (users.length > 3 || !users.length) return `${users.length} users`;
  return `${users.length > 1 ? "users" : "user"} ${users.join(", ")}`;
}

function withdrawal(record) {
  const withdraw = () => api(path`unlearning-requests/${record.id}`, { method: "DELETE" }).then(refresh);
  return record.status !== "withdrawn" && button("Withdraw", withdraw, `Withdraw the request to erase ${record.attribute} for ${covers(record)}?`);
}

export const requestColumns = {
  Request: (record) => [link(`request/${record.id}`, record.attribute), record.reason && el("small", null, record.reason)],
  Covers: covers,
  Status: (record) => tag(record.status),
  Filed: (record) => time(record.created_at),
  Action: withdrawal,
};

// Draws the view again as soon as the request's status changes, or it can no longer be read.
export async function follow(record, signal, tick = () => {}) {
  const ask = () => api(path`unlearning-requests/${record.id}?wait=0.5`, { signal }).catch(() => null);
  while ((await ask())?.status === record.status) tick();
  if (!signal.aborted) refresh();
}

function progress(record, signal) {
  const clock = el("span", { "aria-hidden": true });
  follow(record, signal, () => (clock.textContent = ` ${Math.max(0, Math.round((Date.now() - new Date(record.created_at)) / 1000))} s`));
  return section("Progress",
    el("p", { role: "status" }, record.status === "queued" ? "Step 1 of 2: waiting for a worker." : "Step 2 of 2: training and auditing the module.", clock),
    el("progress", { "aria-label": record.status }),
    quiet(record.until_active ? "Until then, its users get the popular list." : "Until it is active, this request protects nobody."));
}

export async function request(id, signal) {
  const record = await api(path`unlearning-requests/${id}`);
  return [
    el("h1", null, `Erase ${record.attribute} for ${covers(record)} `, tag(record.status)),
    record.error && problem(record.error),
    record.warnings.map((warning) => el("p", { class: "note" }, `Warning: ${warning}.`)),
    isPending(record) && progress(record, signal),
    record.audit && audit(record.audit),
    section("Record",
      facts([
        ["Id", record.id],
        ["Reason", record.reason],
        ["Users", record.users?.slice(0, 100).map((user, place) => [place > 0 && ", ", link(path`users/${user}`, user)])],
        ["Filed", [time(record.created_at), ` by ${record.requested_by}`]],
        ["In force from", time(record.activated_at)],
        ["Withdrawn", record.withdrawn_at && [time(record.withdrawn_at), ` by ${record.withdrawn_by}`]],
        ["Module", record.module_version && link(`module/${record.module_version}`, `version ${record.module_version}`)],
      ]),
      el("p", null, withdrawal(record))),
  ];
}
