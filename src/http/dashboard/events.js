// The append-only log.

import { path } from "./api.js";
import { el, field, form, link, listing, section, select, time, words } from "./dom.js";

const KINDS = [
  "request_received", "request_activated", "request_failed", "request_withdrawn", "user_removed_from_request",
  "module_activated", "model_stored", "model_activated", "model_deleted", "data_imported", "interactions_added",
  "labels_edited", "item_edited", "user_deleted", "vectors_exported",
];

function subject(event) {
  const parts = [
    event.request_id ? link(`request/${event.request_id}`, `request for ${event.attribute}`) : event.attribute,
    event.module_version && link(`module/${event.module_version}`, `module ${event.module_version}`),
    event.model_version && `model ${event.model_version}`,
  ];
  return parts.filter(Boolean).map((part, place) => [place > 0 && ", ", part]);
}

const columns = {
  Time: (event) => time(event.at),
  Event: (event) => words(event.kind),
  About: subject,
  By: (event) => event.actor,
  Revision: (event) => event.revision,
};

export async function events(kind) {
  const kinds = select("kind", [["", "all"], ...KINDS.map((name) => [name, words(name)])]);
  kinds.value = kind;
  return [
    el("h1", null, "Events"),
    form("Show", async (values) => (location.hash = `events/${values.kind}`), field("Kind", kinds)),
    section("Newest first", await listing(kind ? path`events?kind=${kind}` : "events", columns, "Nothing has happened yet.")),
  ];
}
