// The form for a new request. It shows whom the request would cover before it files it.

import { api } from "./api.js";
import { Form, field, input, select, useReview } from "./controls.js";
import { readIds } from "./ids.js";
import { go } from "./state.js";
import { AUC, NDCG, count, note, quiet } from "./text.js";
import { useState } from "./vendor/hooks.js";
import { h } from "./vendor/preact.js";
import { LIMITS } from "./wording.js";

export const METHODS = [["", "default"], ["pau"], ["leace"], ["pau-paper"], ["dp"]];
const UNTIL_ACTIVE = [["", "default: the popular list for listed users"], ["popular", "serve the popular list"], ["unchanged", "serve as before"]];
const MAX_SHOWN = 30;

const given = (values, convert) => Object.fromEntries(Object.entries(values).filter(([, text]) => text).map(([name, text]) => [name, convert(text)]));
const some = (texts, separator = ", ") => texts.slice(0, MAX_SHOWN).join(separator) + (texts.length > MAX_SHOWN ? `, and ${texts.length - MAX_SHOWN} more` : "");
const newToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

async function review({ attribute, covers, users, reason, method, until_active, ...limits }) {
  const listed = covers === "listed" ? await readIds(users) : null;
  const body = { attribute, ...(listed && { users: listed.users }), ...given({ reason, method, until_active }, String), limits: given(limits, Number) };
  return { body, listed };
}

function summary({ body, listed }) {
  if (!listed) return note(`This erases ${body.attribute} for everyone, also for those who come later.`);
  return [
    h("p", null, `This erases ${body.attribute} for ${count(listed.users.length, "user")}: ${some(listed.users)}.`),
    listed.notes.length > 0 && quiet(`${some(listed.notes, "; ")}.`),
    listed.unknown.length > 0 && note(`Not known, so nobody is covered under ${count(listed.unknown.length, "id")} yet: ${some(listed.unknown)}.`),
  ];
}

function replacement({ listed }, earlier) {
  const kept = new Set(listed?.users);
  const dropped = !listed ? [] : (earlier.users?.filter((id) => !kept.has(id)) ?? ["everyone else"]);
  return note("It replaces the failed request.", dropped.length > 0 && ` These are not on the new one: ${some(dropped)}.`);
}

// `earlier` is a failed request to start from, and to replace.
export function RequestForm({ attributes, earlier = {} }) {
  const [covers, setCovers] = useState(earlier.scope === "everyone" ? "everyone" : "listed");
  const { review: reviewed, forget, fetchReview } = useReview();
  // The same request is sent under the same key, so filing it again after a lost answer makes no second one.
  const [keys] = useState(() => new Map());

  async function work(values) {
    if (!reviewed) return fetchReview(() => review(values));
    const content = JSON.stringify(reviewed.body);
    if (!keys.has(content)) keys.set(content, newToken());
    const filed = await api("unlearning-requests", { method: "POST", body: { ...reviewed.body, replaces: earlier.id }, headers: { "Idempotency-Key": keys.get(content) } });
    go(`request/${filed.id}`);
  }
  function onInput({ target }) {
    forget();
    if (target.name === "covers") setCovers(target.value);
  }

  const limit = (name, min) => input(LIMITS[name], name, { type: "number", min, max: 1, step: "any", defaultValue: earlier.limits?.[name] });
  const more = [
    quiet("Officers and auditors read the reason. If the request lists one person, that person does too, in their report and in the copy of their data. So name nobody else."),
    h("details", { open: earlier.id ? true : undefined }, h("summary", null, "Method and limits"),
      h("div", null,
        select("Method", "method", METHODS, earlier.method),
        limit("max_attack_auc", 0.5), limit("max_list_auc", 0.5), limit("min_ndcg_kept", 0),
        select("Until it is active", "until_active", UNTIL_ACTIVE, earlier.id && (earlier.until_active ?? "unchanged"))),
      quiet(AUC, " ", NDCG, " A share is from 0 to 1, such as 0.9.")),
    h("div", { role: "status" }, reviewed && [summary(reviewed), earlier.id && replacement(reviewed, earlier)]),
  ];
  return h(Form, { work, onInput, more, buttons: [reviewed ? "File the request" : "Review the request"] },
    select("Attribute to erase", "attribute", attributes.map((name) => [name]), earlier.attribute),
    select("Covers", "covers", [["listed", "the users listed"], ["everyone", "everyone"]], earlier.scope),
    field("User ids", h("textarea", { name: "users", rows: 1, disabled: covers === "everyone", defaultValue: earlier.users?.join("\n") })),
    input("Reason, for the report", "reason", { maxLength: 2000, defaultValue: earlier.reason ?? "" }));
}
