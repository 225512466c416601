// One request: its progress, its audit, its users, and its withdrawal.

import { api, path } from "./api.js";
import { audit } from "./audit.js";
import { Audits } from "./audits.js";
import { Paged, field, loaded } from "./controls.js";
import { RequestForm } from "./request_form.js";
import { isPending, overlapping, purpose, removal, status, withdrawal } from "./requests.js";
import { useData, useRole } from "./state.js";
import { count, facts, joined, link, note, problem, quiet, section, tag, time } from "./text.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";
import { asSentence, inPageWords } from "./wording.js";

const MAX_ROWS = 20;

function progress(record) {
  return section("Progress",
    h("p", { role: "status" }, record.status === "queued" ? "Step 1 of 2: waiting for a worker." : "Step 2 of 2: training and auditing the module."),
    h("progress", { "aria-label": record.status }),
    quiet(record.until_active ? "Until then, its users get the popular list." : "Until it is active, this request protects nobody."));
}

function failure(record) {
  const held = "Its users still get the popular list, until it is withdrawn or another request erases this attribute for them.";
  return [problem(asSentence(record.error.detail)), record.status === "failed" && note(record.until_active ? held : "It protects nobody.")];
}

function Users({ record, listed }) {
  const { mayObject } = useRole();
  const [search, setSearch] = useState("");
  const wanted = search.trim();
  const rank = (one) => 2 * (one.user_id === wanted) + !one.known;
  const found = listed.filter((one) => one.user_id.includes(wanted) || one.reference?.includes(wanted)).sort((left, right) => rank(right) - rank(left));
  const columns = {
    User: (one) => [link(path`users/${one.user_id}`, one.user_id), !one.known && [" ", tag("not_known")]],
    ...(listed.some((one) => one.reference) && { Reference: (one) => one.reference }),
    ...(listed.some((one) => one.received_at) && { Received: (one) => time(one.received_at) }),
    ...(mayObject && { Action: (one) => removal(record, one.user_id, () => setSearch("")) }),
  };
  return section(count(listed.length, "user"),
    record.unknown_users > 0 && note(`Not known: ${count(record.unknown_users, "id")}. They are marked, and stand first.`),
    (listed.length > MAX_ROWS || search) && field("Search the users", h("input", { type: "search", value: search, onInput: ({ target }) => setSearch(target.value) })),
    h(Paged, { key: wanted, columns, records: found.map((one) => ({ ...one, id: one.user_id })), size: MAX_ROWS, empty: wanted ? "No user on it fits the search." : "None." }));
}

function retry(record) {
  if (record.source) return note(`The next sync of ${record.source} tries it again.`);
  return section("Try again", h(RequestForm, { attributes: [record.attribute], earlier: record }));
}

export function Request({ name: id }) {
  const { mayObject } = useRole();
  async function load(signal) {
    const record = await api(path`unlearning-requests/${id}`, { signal });
    const listed = record.users && (await api(path`unlearning-requests/${id}/users`, { signal })).items;
    return { record, listed, others: record.status === "withdrawn" ? await overlapping(record, signal) : [] };
  }
  return loaded(useData(id, load, ({ record }) => isPending(record)), ({ record, listed, others }) => [
    h("h1", null, purpose(record), " ", status(record)),
    record.error && failure(record),
    record.warnings.map((warning) => note(`Warning: ${inPageWords(warning)}.`)),
    others.length > 0 && note("Some of its users are still covered by ", joined(others.map((other) => link(`request/${other.id}`, purpose(other)))), "."),
    isPending(record) && progress(record),
    mayObject && record.status === "failed" && retry(record),
    record.audit && audit(record.audit, { isRejected: Boolean(record.error) }),
    record.status === "active" && record.audit && h(Audits, { attribute: record.attribute }),
    section("Record",
      facts([
        ["Id", record.id],
        ["Reason", record.reason],
        ["Source", record.source],
        ["Filed", [time(record.created_at), ` by ${record.requested_by}`]],
        ["In force from", time(record.activated_at)],
        ["Withdrawn", record.withdrawn_at && [time(record.withdrawn_at), ` by ${record.withdrawn_by}`]],
        ["Module", record.module_version && link(`module/${record.module_version}`, `version ${record.module_version}`)],
      ]),
      mayObject && h("p", null, withdrawal(record))),
    listed && h(Users, { record, listed }),
  ]);
}
