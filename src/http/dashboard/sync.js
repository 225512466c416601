// A file of objections: first what it would change, then the sync.

import { api, path, query } from "./api.js";
import { Form, Paged, checkbox, input, useReview } from "./controls.js";
import { downloadCsv } from "./download.js";
import { refresh } from "./state.js";
import { attributeName, attributeOf, count, facts, joined, link, note, problem, tag, time } from "./text.js";
import { h } from "./vendor/preact.js";
import { inPageWords } from "./wording.js";

const PAGE_SIZE = 10;
const CHANGES = { removed: "protection ends", refiled: "filed again", added: "protection begins" };

// The route's options for a table, each with its field's label and an example.
const OPTIONS = {
  user_column: ["Column of ids", "user_id"],
  attribute_column: ["Column of attributes", "attribute"],
  attribute: ["Attribute for all rows", "gender, or no profiling"],
  time_column: ["Column of times", "received_at"],
  reference_column: ["Column of references", "reference"],
  header: ["Columns, if there is no header", "user_id,attribute"],
  only: ["Only the rows with", "preference=opt_out"],
  time_format: ["Form of the times", "%d.%m.%Y"],
  encoding: ["Encoding", "latin1"],
  skip_empty_ids: ["Skip rows without an id"],
};

// The service's advice names the route's options.
const inFormWords = (text) => text.replace(/`(\w+)(?:='?([^`]*?)'?)?`/g, (whole, name, value) =>
  name in OPTIONS && (value !== undefined || !["attribute", "header"].includes(name) || text.includes(`with ${whole}`))
    ? `“${OPTIONS[name][0]}”${value ? `: ${value}` : ""}`
    : whole);

function optionFields() {
  const control = ([name, [label, placeholder]]) => (placeholder ? input(label, name, { placeholder }) : checkbox(label, name, { value: "true" }));
  return h("details", null, h("summary", null, "How the file is written"), h("div", null, Object.entries(OPTIONS).map(control)));
}

const changeColumns = {
  User: (one) => [one.user_id ?? "a deleted user", one.user_id && !one.known && [" ", tag("not_known")]],
  Attribute: (one) => attributeName(one.attribute),
  Change: (one) => (one.stays_covered ? "removed here, and stays covered by another request" : CHANGES[one.change]),
  Receipt: (one) => joined([one.reference, time(one.received_at)]),
};

function changes(source, all) {
  const rows = () => [["user_id", "attribute", "change", "stays_covered"], ...all.map((one) => [one.user_id ?? "", one.attribute, one.change, one.stays_covered ? "yes" : ""])];
  return all.length > 0 && [
    h(Paged, { columns: changeColumns, records: all, size: PAGE_SIZE }),
    h("p", null, h("button", { type: "button", onClick: () => downloadCsv(`changes-${source}.csv`, rows()) }, "Download the changes")),
  ];
}

function outcome({ source, answer, isDone }) {
  const failures = Object.entries(answer.failures);
  return [
    h("h3", null, !isDone ? "What it would change" : failures.length ? "Stored, but not in force" : "Synced"),
    answer.is_new_source && !isDone && note(`The source ${source} is new. If you meant one that is there, check the spelling.`),
    failures.map(([attribute, { detail }]) =>
      problem(`${attribute} cannot be erased now, so those who object to it get the popular list: ${inPageWords(detail)}.`)),
    facts([["Added", answer.added], ["Removed", answer.removed], ["Unchanged", answer.unchanged], ["… and filed again", answer.refiled || null]]),
    answer.unknown_users > 0 && note(`Not known: ${count(answer.unknown_users, "id")}, such as ${answer.unknown_examples.join(", ")}.`),
    answer.notes.map((text) => note(`In ${inFormWords(text)}.`)),
    changes(source, answer.changes),
    answer.requests.length > 0 && h("p", null, "It filed requests for ", joined(answer.requests.map((one) => link(`request/${one.id}`, attributeName(one.attribute)))), "."),
    answer.needs_force && !isDone && [
      answer.doubts.map((doubt) => note(`Check the file: ${doubt}.`)),
      checkbox(answer.removed ? `End ${count(answer.removed, "objection")} all the same` : "Sync it all the same", "force", { required: true }),
    ],
  ];
}

export function Sync({ sources }) {
  const { review, forget, fetchReview } = useReview();
  const isPreviewed = Boolean(review) && !review.isDone;

  async function send({ source, file, force, attribute, ...written }) {
    // A browser may not say that the same file was chosen again, so only the bytes tell whether they are those of the preview.
    const table = new Uint8Array(await file.arrayBuffer().catch(() => {
      forget();
      throw new Error("The file has changed since it was chosen. Choose it again.");
    }));
    const isSync = isPreviewed && table.length === review.table.length && table.every((byte, place) => byte === review.table[place]);
    const options = isSync ? { force: Boolean(force), if_version: String(review.answer.version) } : { dry_run: true };
    const answer = await api(path`objections/${source}` + query({ ...options, ...written, attribute: attributeOf(attribute) }), { method: "PUT", table });
    return { source, table, answer, isDone: isSync };
  }
  function previewAgain(error) {
    if (error.status === 409) forget();
    throw new Error(inFormWords(error.message));
  }

  const work = (values) => fetchReview(() => send(values)).then(refresh, previewAgain);
  const onInput = ({ target }) => target.name !== "force" && forget();
  return h(Form, { work, onInput, buttons: [isPreviewed ? "Sync" : "Preview"], more: [optionFields(), h("div", { role: "status" }, review && outcome(review))] },
    input("Source", "source", { defaultValue: sources.length === 1 ? sources[0].name : "default", list: "sources", required: true, maxLength: 64 }),
    input("File", "file", { type: "file", required: true, onCancel: forget }),
    h("datalist", { id: "sources" }, sources.map(({ name }) => h("option", { value: name }))));
}
