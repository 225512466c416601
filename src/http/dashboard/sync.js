// A file of objections: first what it would change, then the sync.

import { api, path, query } from "./api.js";
import { Form, Paged, checkbox, input, useReview } from "./controls.js";
import { downloadCsv } from "./download.js";
import { refresh } from "./state.js";
import { attributeName, count, facts, joined, link, note, problem } from "./text.js";
import { h } from "./vendor/preact.js";

const PAGE_SIZE = 10;
const CHANGES = { removed: "protection ends", refiled: "filed again", added: "protection begins" };

const changeColumns = {
  User: (one) => one.user_id ?? "a deleted user",
  Attribute: (one) => attributeName(one.attribute),
  Change: (one) => CHANGES[one.change],
};

function changes(source, all) {
  const rows = () => [["user_id", "attribute", "change"], ...all.map((one) => [one.user_id ?? "", one.attribute, one.change])];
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
      problem(`${attribute} cannot be erased now, so those who object to it get the popular list: ${detail}.`)),
    facts([["Added", answer.added], ["Removed", answer.removed], ["Unchanged", answer.unchanged]]),
    answer.unknown_users > 0 && note(`Not known: ${count(answer.unknown_users, "id")}, such as ${answer.unknown_examples.join(", ")}.`),
    answer.notes.map((text) => note(`In ${text}.`)),
    changes(source, answer.changes),
    answer.requests.length > 0 && h("p", null, "It filed requests for ", joined(answer.requests.map((one) => link(`request/${one.id}`, attributeName(one.attribute)))), "."),
    answer.needs_force && !isDone && [
      note("The file is empty, or removes most of this source's objections. Check that it is whole."),
      checkbox(`End ${count(answer.removed, "objection")} all the same`, "force", { required: true }),
    ],
  ];
}

export function Sync({ sources }) {
  const { review, forget, fetchReview } = useReview();
  const isPreviewed = Boolean(review) && !review.isDone;

  async function send({ source, file, force }) {
    // The very bytes that were previewed are synced, even if the file has changed since.
    const table = isPreviewed ? review.table : new Blob([await file.arrayBuffer()]);
    const options = isPreviewed ? { force: Boolean(force), if_version: String(review.answer.version) } : { dry_run: true };
    const answer = await api(path`objections/${source}` + query(options), { method: "PUT", table });
    return { source, table, answer, isDone: isPreviewed };
  }
  function previewAgain(error) {
    if (error.status === 409) forget();
    throw error;
  }

  const work = (values) => fetchReview(() => send(values)).then(refresh, previewAgain);
  const onInput = ({ target }) => target.name !== "force" && forget();
  return h(Form, { work, onInput, buttons: [isPreviewed ? "Sync" : "Preview"], more: h("div", { role: "status" }, review && outcome(review)) },
    input("Source", "source", { defaultValue: sources.length === 1 ? sources[0].name : "default", list: "sources", required: true, maxLength: 64 }),
    input("File", "file", { type: "file", required: true }),
    h("datalist", { id: "sources" }, sources.map(({ name }) => h("option", { value: name }))));
}
