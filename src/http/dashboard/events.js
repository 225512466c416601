// The append-only log.

import { Filters, Listing, apiFilters, heading, select } from "./controls.js";
import { attributeName, joined, link, section, time, words } from "./text.js";
import { h } from "./vendor/preact.js";
import { inPageWords, spelledOut } from "./wording.js";

const KINDS = [
  "request_received", "request_activated", "request_failed", "request_withdrawn", "user_removed_from_request", "user_kept_on_request", "objections_synced",
  "module_activated", "module_stored", "eraser_stored", "audit_stored", "model_stored", "model_activated", "model_deleted", "job_failed", "data_imported", "interaction_deleted",
  "interactions_expired", "labels_edited", "item_edited", "user_deleted", "user_disclosed", "users_merged", "merge_undone", "reason_removed",
  "rollout_started", "rollout_ended", "vectors_exported", "eraser_exported", "key_created", "key_revoked", "settings_changed",
];

// Their details are digests, which tell a reader nothing.
const WITH_HASHES = ["user_disclosed", "reason_removed", "users_merged", "merge_undone"];

function detail({ kind, detail: text }) {
  if (kind !== "settings_changed") return inPageWords(text);
  const { retraining_resumed_at: _, ...settings } = JSON.parse(text);
  return spelledOut(settings);
}

function subject(event) {
  const parts = [
    event.request_id ? link(`request/${event.request_id}`, `request for ${attributeName(event.attribute)}`) : event.attribute,
    event.module_version && link(`module/${event.module_version}`, `module ${event.module_version}`),
    event.model_version && `model ${event.model_version}`,
  ];
  return [joined(parts), !WITH_HASHES.includes(event.kind) && event.detail && h("small", null, detail(event))];
}

const columns = {
  Time: (event) => time(event.at),
  Event: (event) => words(event.kind),
  About: subject,
  By: (event) => event.actor,
  Revision: (event) => event.revision,
};

export function Events({ name, filters: others }) {
  const filters = { kind: name, ...others };
  return [
    heading("Events"),
    h(Filters, { view: "events", values: filters }, select("Kind", "kind", [["", "all"], ...KINDS.map((kind) => [kind, words(kind)])], filters.kind)),
    section("Newest first", h(Listing, { route: "events", filters: apiFilters(filters), columns, empty: "There are none." })),
  ];
}
