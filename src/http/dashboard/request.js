// One request: its progress, its audit, its users, and its withdrawal.

import { api, path } from "./api.js";
import { audit } from "./audit.js";
import { Audits } from "./audits.js";
import { Paged, field, loaded } from "./controls.js";
import { LIMITS, RequestForm } from "./request_form.js";
import { isPending, overlapping, purpose, removal, status, withdrawal } from "./requests.js";
import { useData, useRole } from "./state.js";
import { count, facts, joined, link, note, problem, quiet, section, time } from "./text.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

const MAX_ROWS = 20;

function progress(record) {
  return section("Progress",
    h("p", { role: "status" }, record.status === "queued" ? "Step 1 of 2: waiting for a worker." : "Step 2 of 2: training and auditing the module."),
    h("progress", { "aria-label": record.status }),
    quiet(record.until_active ? "Until then, its users get the popular list." : "Until it is active, this request protects nobody."));
}

// The service's message names fields and routes, which the forms call otherwise.
export function inFormWords({ code, detail }) {
  if (code !== "limit_not_met") return detail;
  return inPageWords(detail)
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/`?(limits\.)?(max_attack_auc|max_list_auc|min_ndcg_kept)`?/g, (...parts) => `“${LIMITS[parts[2]]}”`);
}

const inPageWords = (text) => text.replace("POST /v1/modules", "“Fit a module”, under Versions,");

function failure(record) {
  const held = "Its users still get the popular list, until it is withdrawn or another request erases this attribute for them.";
  return [problem(inFormWords(record.error)), record.status === "failed" && note(record.until_active ? held : "It protects nobody.")];
}

function Users({ record }) {
  const { mayObject } = useRole();
  const [search, setSearch] = useState("");
  const wanted = search.trim();
  const found = record.users.filter((user) => user.includes(wanted)).sort((left, right) => (right === wanted) - (left === wanted));
  const takeOff = ({ id }) => removal(record, id, () => setSearch(""));
  const columns = { User: ({ id }) => link(path`users/${id}`, id), ...(mayObject && { Action: takeOff }) };
  return section(count(record.users.length, "user"),
    record.unknown_users > 0 && note(`Not known: ${count(record.unknown_users, "id")}.`),
    (record.users.length > MAX_ROWS || search) && field("Search the users", h("input", { type: "search", value: search, onInput: ({ target }) => setSearch(target.value) })),
    h(Paged, { key: wanted, columns, records: found.map((id) => ({ id })), size: MAX_ROWS, empty: wanted ? "No user on it fits the search." : "None." }));
}

export function Request({ name: id }) {
  const { mayObject } = useRole();
  async function load(signal) {
    const record = await api(path`unlearning-requests/${id}`, { signal });
    return { record, others: record.status === "withdrawn" ? await overlapping(record, signal) : [] };
  }
  return loaded(useData(id, load, ({ record }) => isPending(record)), ({ record, others }) => [
    h("h1", null, purpose(record), " ", status(record)),
    record.error && failure(record),
    record.warnings.map((warning) => note(`Warning: ${inPageWords(warning)}.`)),
    others.length > 0 && note("Some of its users are still covered by ", joined(others.map((other) => link(`request/${other.id}`, purpose(other)))), "."),
    isPending(record) && progress(record),
    mayObject && record.status === "failed" && section("Try again", h(RequestForm, { attributes: [record.attribute], earlier: record })),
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
    record.users && h(Users, { record }),
  ]);
}
