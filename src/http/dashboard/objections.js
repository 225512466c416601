// A file of objections: first what it would change, then the sync.

import { api, path, query } from "./api.js";
import { Button, Form, Listing, heading, input, loaded } from "./controls.js";
import { refresh, useData, useRole } from "./state.js";
import { attributeName, count, facts, joined, link, note, quiet, section, time } from "./text.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";

function outcome({ counts, isDone }) {
  return [
    h("h3", null, isDone ? "Synced" : "What it would change"),
    facts([["Added", counts.added], ["Removed", counts.removed], ["Unchanged", counts.unchanged]]),
    counts.unknown_users > 0 && note(`Not known: ${count(counts.unknown_users, "id")}, such as ${counts.unknown_examples.join(", ")}.`),
    counts.notes.map((text) => note(`In ${text}.`)),
    counts.needs_force && !isDone && note("The file is empty, or removes most of this source's objections. Check that it is whole."),
    counts.requests.length > 0 && h("p", null, "It filed requests for ", joined(counts.requests.map((one) => link(`request/${one.id}`, attributeName(one.attribute)))), "."),
  ];
}

function Upload() {
  const [shown, setShown] = useState(null);
  const isPreviewed = shown && !shown.isDone;
  async function work({ source, file }) {
    // The very bytes that were previewed are synced, even if the file has changed since.
    const table = isPreviewed ? shown.table : new Blob([await file.arrayBuffer()]);
    const options = isPreviewed ? { force: shown.counts.needs_force } : { dry_run: true };
    const counts = await api(path`objections/${source}` + query(options), { method: "PUT", table });
    setShown({ table, counts, isDone: isPreviewed });
    refresh();
  }
  const button = !isPreviewed ? "Preview" : shown.counts.needs_force ? "Sync anyway" : "Sync";
  return h(Form, { work, onInput: () => setShown(null), buttons: [button], more: h("div", { role: "status" }, shown && outcome(shown)) },
    input("Source", "source", { defaultValue: "default", required: true, maxLength: 64 }),
    input("File", "file", { type: "file", required: true }));
}

function Labels() {
  const { isAdmin } = useRole();
  return loaded(useData("settings", (signal) => api("settings", { signal })), ({ exclude_objectors_labels: isExcluded }) => [
    h("p", null, isExcluded ? "Later fits leave their labels out." : "Fits use their labels like anyone's, to learn what to erase."),
    isAdmin && h(Button, { work: () => api("settings", { method: "PUT", body: { exclude_objectors_labels: !isExcluded } }) },
      isExcluded ? "Use their labels" : "Leave their labels out"),
  ]);
}

const columns = { Time: (event) => time(event.at), Change: (event) => event.detail, By: (event) => event.actor };

export function Objections() {
  const { mayObject } = useRole();
  return [
    heading("Objections", "A sync makes a source's objections exactly the rows of a file, and touches no others."),
    mayObject && section("Sync a file", quiet("Its columns are user_id and attribute, and if you have them, received_at and reference."), h(Upload)),
    section("Syncs", h(Listing, { route: "events", filters: { kind: "objections_synced" }, columns, empty: "There has been none." })),
    section("The labels of those who object", h(Labels)),
  ];
}
