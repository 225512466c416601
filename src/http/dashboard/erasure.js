// The attributes and their state, the form for a request, and the requests.

import { api, path } from "./api.js";
import { change, el, field, form, link, listing, percent, quiet, section, select, table, tag } from "./dom.js";
import { follow, requestColumns } from "./request.js";

async function withState(attribute) {
  const first = async (filter) => (await api(`${path`unlearning-requests?attribute=${attribute.name}`}&limit=1&status=${filter}`)).items[0];
  const found = await Promise.all(["active&scope=everyone", "active", "training", "queued"].map(first));
  return { ...attribute, request: found.find(Boolean), pending: found[2] ?? found[3] };
}

const attributeColumns = {
  Attribute: ({ name }) => el("strong", null, name),
  State: ({ request }) => !request ? tag("not_erased") : [
    link(`request/${request.id}`, tag(request.status === "active" ? "in_force" : request.status)),
    el("small", null, request.users ? "for listed users" : "for everyone"),
  ],
  "Attack AUC": ({ request }) => request?.audit && change(request.audit.attack_auc_before, request.audit.attack_auc_after),
  "NDCG kept": ({ request }) => request?.audit && percent(request.audit.ndcg_kept?.value),
  Classes: ({ classes, obstacle }) => el("small", null, obstacle?.detail ?? (classes.map((one) => `${one.name} (${one.users})`).join(", ") || "not counted yet")),
};

async function file({ attribute, users, reason, method, until_active, ...limits }) {
  const given = (values, convert) => Object.fromEntries(Object.entries(values).filter(([, text]) => text).map(([name, text]) => [name, convert(text)]));
  // Anything typed is a list, so that a stray comma or space is refused and does not cover everyone.
  const listed = users ? { users: users.split(/[,\n]/).map((id) => id.trim()).filter(Boolean) } : {};
  if (!users && !confirm(`Erase ${attribute} for everyone?`)) return;
  const body = { attribute, ...listed, ...given({ reason, method, until_active }, String), limits: given(limits, Number) };
  location.hash = `request/${(await api("unlearning-requests", { method: "POST", body })).id}`;
}

function requestForm(attributes) {
  const limit = (name, min) => el("input", { name, type: "number", min, max: 1, step: "any" });
  const fields = [
    field("Attribute", select("attribute", attributes.map(({ name }) => [name, name]))),
    field("User ids, by commas or lines", el("textarea", { name: "users", rows: 1, placeholder: "everyone" })),
    field("Reason, for the report", el("input", { name: "reason", maxlength: 2000 })),
  ];
  const more = el("details", null, el("summary", null, "Method and limits"), el("div", null,
    field("Method", select("method", [["", "default"], ...["pau", "leace", "pau-paper", "dp"].map((name) => [name, name])])),
    field("Highest attack AUC", limit("max_attack_auc", 0.5)),
    field("Highest AUC on lists", limit("max_list_auc", 0.5)),
    field("Lowest share of NDCG kept", limit("min_ndcg_kept", 0)),
    field("Until it is active", select("until_active", [["", "serve as before"], ["popular", "serve the popular list"]]))));
  return form("File the request", file, fields, more);
}

export async function erasure(_, signal) {
  const attributes = await Promise.all((await api("attributes")).items.map(withState));
  const requests = await listing("unlearning-requests", requestColumns, "No request has been filed.");
  const pending = attributes.map((one) => one.pending).find(Boolean);
  if (pending) follow(pending, signal);
  return [
    el("h1", null, "Erasure"),
    quiet("A request stops the service from using an attribute, for everyone or for the users it lists."),
    section("Attributes", table(attributeColumns, attributes, "There are none. Import labels with: recuse import PATH --users FILE")),
    attributes.length > 0 && section("New request", requestForm(attributes)),
    section("Requests", requests),
  ];
}
