// The attributes and their state, the form for a request, and the requests.

import { api, path } from "./api.js";
import { Audits } from "./audits.js";
import { Filters, apiFilters, heading, loaded } from "./controls.js";
import { RequestForm } from "./request_form.js";
import { Requests } from "./requests.js";
import { useData, useRole } from "./state.js";
import { AUC, NDCG, change, link, percent, quiet, section, table, tag } from "./text.js";
import { h } from "./vendor/preact.js";

async function withState(attribute) {
  const first = async (filter) => (await api(`${path`unlearning-requests?attribute=${attribute.name}`}&limit=1&status=${filter}`)).items[0];
  const found = await Promise.all(["active&scope=everyone", "active", "training", "queued"].map(first));
  return { ...attribute, request: found.find(Boolean), isPending: Boolean(found[2] ?? found[3]) };
}

const columns = {
  Attribute: ({ name }) => h("strong", null, name),
  State: ({ request }) => !request ? tag("not_erased") : [
    link(`request/${request.id}`, tag(request.status === "active" ? "in_force" : request.status)),
    h("small", null, request.users ? "for listed users" : "for everyone"),
  ],
  "Attack AUC": ({ request }) => request?.audit && change(request.audit.attack_auc_before, request.audit.attack_auc_after),
  "NDCG kept": ({ request }) => request?.audit && percent(request.audit.ndcg_kept?.value),
  Classes: ({ classes, obstacle }) => h("small", null, obstacle?.detail ?? (classes.map((one) => `${one.name} (${one.users})`).join(", ") || "not counted yet")),
};

export function Erasure({ filters }) {
  const { mayObject } = useRole();
  const load = async (signal) => Promise.all((await api("attributes", { signal })).items.map(withState));
  const attributes = useData("attributes", load, (all) => all.some((one) => one.isPending));
  return [
    heading("Erasure", "A request stops the service from using an attribute, for everyone or for the users it lists."),
    loaded(attributes, (all) => [
      section("Attributes", table(columns, all, "There are none. Import labels with: recuse import PATH --users FILE"), quiet(AUC, " ", NDCG)),
      mayObject && all.length > 0 && section("New request", h(RequestForm, { attributes: all.map(({ name }) => name) })),
      all.some(({ request }) => request?.status === "active") && h(Audits),
      section("Requests",
        h(Filters, { view: "erasure", values: filters }),
        h(Requests, { filters: apiFilters(filters), empty: Object.keys(filters).length ? "No request fits." : "No request has been filed." })),
    ]),
  ];
}
