// The attributes and their state, the form for a request, and the requests.

import { api, path, query } from "./api.js";
import { Audits } from "./audits.js";
import { Filters, apiFilters, heading, loaded } from "./controls.js";
import { RequestForm } from "./request_form.js";
import { Requests, coversNobody, status } from "./requests.js";
import { useData, useRole } from "./state.js";
import { AUC, NDCG, change, link, note, percent, quiet, section, table, tag } from "./text.js";
import { h } from "./vendor/preact.js";
import { inPageWords } from "./wording.js";

async function withState(attribute) {
  const some = async (filter, limit) => (await api(`${path`unlearning-requests?attribute=${attribute.name}`}&limit=${limit}&status=${filter}`)).items;
  const [everyone, active, training, queued] = await Promise.all([some("active&scope=everyone", 1), some("active", 100), some("training", 1), some("queued", 1)]);
  const pending = training[0] ?? queued[0];
  const request = everyone[0] ?? active.find((one) => !coversNobody(one)) ?? pending ?? active[0];
  return { ...attribute, request, isPending: Boolean(pending) };
}

const columns = {
  Attribute: ({ name }) => h("strong", null, name),
  State: ({ request }) => !request ? tag("not_erased") : [
    link(`request/${request.id}`, request.status === "active" && !coversNobody(request) ? tag("in_force") : status(request)),
    h("small", null, request.users ? "for listed users" : "for everyone"),
  ],
  "Attack AUC": ({ request }) => request?.audit && change(request.audit.attack_auc_before, request.audit.attack_auc_after),
  "NDCG kept": ({ request }) => request?.audit && percent(request.audit.ndcg_kept?.value),
  Classes: ({ classes, obstacle }) => h("small", null, (obstacle && inPageWords(obstacle.detail)) || (classes.map((one) => `${one.name} (${one.users})`).join(", ") || "not counted yet")),
};

// In force, and either damaged or left with too few labels.
const isHampered = ({ request, obstacle }) => request?.status === "active" && obstacle;

// The failed requests whose users get the popular list. One that is pending shows in the table of attributes.
function Holding() {
  const filters = { status: "failed", until_active: "popular" };
  const { data } = useData("holding", (signal) => api(`unlearning-requests${query({ ...filters, limit: 1 })}`, { signal }));
  return data?.items.length > 0 && section("Held on the popular list",
    quiet("These requests have failed. Their users get the popular list until each is tried again or withdrawn, unless another request erases the attribute for them. ",
      "So do those ", link("erasure?attribute=no+profiling", "whose profiling is off"), "."),
    h(Requests, { filters }));
}

export function Erasure({ filters }) {
  const { mayObject } = useRole();
  const load = async (signal) => Promise.all((await api("attributes", { signal })).items.map(withState));
  const attributes = useData("attributes", load, (all) => all.some((one) => one.isPending));
  return [
    heading("Erasure", "A request stops the service from using an attribute, for everyone or for the users it lists."),
    loaded(attributes, (all) => [
      all.filter(isHampered).map(({ obstacle }) => note(`Warning: ${inPageWords(obstacle.detail)}.`)),
      h(Holding),
      section("Attributes", table(columns, all, "There are none. Import labels with: recuse import PATH --users FILE"), quiet(AUC, " ", NDCG)),
      mayObject && all.length > 0 && section("New request", h(RequestForm, { attributes: all.map(({ name }) => name) })),
      all.some(({ request }) => request?.status === "active") && h(Audits),
      section("Requests",
        h(Filters, { view: "erasure", values: filters }),
        h(Requests, { filters: apiFilters(filters), empty: Object.keys(filters).length ? "No request fits." : "No request has been filed." })),
    ]),
  ];
}
