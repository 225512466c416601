// The sources of objections, and their syncs.

import { api } from "./api.js";
import { Listing, heading, loaded } from "./controls.js";
import { useData, useRole } from "./state.js";
import { Sync } from "./sync.js";
import { quiet, section, table, time } from "./text.js";
import { h } from "./vendor/preact.js";

const sourceColumns = { Source: (source) => source.name, Objections: (source) => source.objections };
const syncColumns = { Time: (event) => time(event.at), Change: (event) => event.detail, By: (event) => event.actor };

export function Objections() {
  const { mayObject } = useRole();
  return [
    heading("Objections", "A sync makes a source's objections exactly the rows of a file, and touches no others."),
    loaded(useData("sources", (signal) => api("objections", { signal })), ({ items: sources }) => [
      mayObject && section("Sync a file", quiet("Its columns are user_id and attribute, and if you have them, received_at and reference."), h(Sync, { sources })),
      section("Sources", table(sourceColumns, sources, "There is none.", false)),
    ]),
    section("Syncs", h(Listing, { route: "events", filters: { kind: "objections_synced" }, columns: syncColumns, empty: "There has been none." })),
  ];
}
