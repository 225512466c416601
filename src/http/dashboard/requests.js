// Requests as rows of a table, and their withdrawal.

import { api, path, query } from "./api.js";
import { Button, Listing } from "./controls.js";
import { useRole } from "./state.js";
import { attributeName, count, link, tag, time } from "./text.js";
import { h } from "./vendor/preact.js";

export const isPending = ({ status }) => status === "queued" || status === "training";

export function covers({ users, deleted_users: deleted }) {
  if (!users) return "everyone";
  if (!users.length && deleted) return count(deleted, "deleted user");
  if (users.length > 3 || !users.length) return count(users.length, "user");
  return `${users.length > 1 ? "users" : "user"} ${users.join(", ")}`;
}

export const purpose = (record) => (record.attribute === "*" ? `No profiling for ${covers(record)}` : `Erase ${record.attribute} for ${covers(record)}`);
export const coversNobody = (record) => record.status === "active" && record.users?.length === record.unknown_users;
export const status = (record) => tag(coversNobody(record) ? "covers_nobody" : record.status);

// The other active requests for its attribute that cover any of its users.
export async function overlapping(record, signal) {
  const user = record.users?.length === 1 && record.users[0];
  const found = await api(`unlearning-requests${query({ attribute: record.attribute, status: "active", user, newest_first: true, limit: 200 })}`, { signal });
  const own = new Set(record.users);
  return found.items.filter((other) => other.id !== record.id && (!record.users || !other.users || other.users.some((id) => own.has(id))));
}

function stillCovered(others, whom) {
  if (others.length) alert(`That is done, but ${whom} by ${count(others.length, "other request")} for this attribute.`);
}

// The end of a question about undoing these requests.
export function nextSync(records) {
  const sources = [...new Set(records.map((record) => record.source).filter(Boolean))];
  return sources.length ? ` It came from a sync of ${sources.join(" and ")}, and the next one files it again if its file still has the objection.` : "";
}

export function withdrawal(record) {
  async function work() {
    await api(path`unlearning-requests/${record.id}`, { method: "DELETE" });
    stillCovered(await overlapping(record), "some of its users are still covered");
  }
  return record.status !== "withdrawn" && h(Button, { work, question: `Withdraw this request? ${purpose(record)}.${nextSync([record])}` }, "Withdraw");
}

export function removal(record, user, afterwards) {
  async function work() {
    const removed = await api(path`unlearning-requests/${record.id}/users/${user}`, { method: "DELETE" });
    stillCovered(removed.still_covered_by, `user ${user} is still covered`);
    afterwards?.();
  }
  const rest = record.users.length + record.deleted_users > 1 ? "The others stay on it." : "Nobody else is on it, so it is withdrawn.";
  return record.status !== "withdrawn" && h(Button, { work, question: `Take user ${user} off this request? ${rest}${nextSync([record])}` }, "Take off");
}

// On a user's page, a request that they share is not withdrawn for the others too.
export function Requests({ filters, user, empty }) {
  const { mayObject } = useRole();
  const columns = {
    Request: (record) => [link(`request/${record.id}`, attributeName(record.attribute)), h("small", null, record.source ? `from ${record.source}` : record.reason)],
    Covers: covers,
    Status: (record) => !record.user_removed ? status(record) : [tag("taken_off"), h("small", null, time(record.user_removed.at), ` by ${record.user_removed.by}`)],
    Filed: (record) => [time(record.created_at), h("small", null, `by ${record.requested_by}`)],
    ...(mayObject && { Action: (record) => (user ? record.users && !record.user_removed && removal(record, user) : withdrawal(record)) }),
  };
  return h(Listing, { route: "unlearning-requests", filters: { ...filters, with_removals: Boolean(filters.user) }, columns, empty, isBusy: isPending });
}
