// Model and module versions: training, rollback, and the jobs that do it.

import { api, path } from "./api.js";
import { audit, impactFacts } from "./audit.js";
import { Button, Form, Listing, heading, input, loaded, select } from "./controls.js";
import { Preview } from "./preview.js";
import { METHODS } from "./request_form.js";
import { refresh, useData, useRole } from "./state.js";
import { AUC, NDCG, change, facts, figure, joined, link, percent, quiet, section, tag, time, words } from "./text.js";
import { h } from "./vendor/preact.js";
import { LIMITS, asSentence } from "./wording.js";

const MODELS = ["recency", "sasrec", "elsa", "mf", "lightgcn", "ncf", "dmf", "enmf", "multvae"];
const VISITS = { first: "first visit", return: "return", session: "in a session" };
const REFIT = "The erasers in use that it lacks are fitted and audited first. If one misses a limit, nothing changes.";

const start = (route, body) => api(`${route}?wait=0`, { method: "POST", body });
const activation = (route, question) => h(Button, { work: () => start(`${route}/activate`), question }, "Activate");

const modelColumns = (active, isAdmin) => ({
  Version: (model) => [model.version, " ", model.active && tag("active")],
  Model: (model) => [model.model, model.seed != null && `, seed ${model.seed}`, model.privacy && h("small", null, `${model.privacy.mechanism}, ε = ${model.privacy.epsilon}. ${model.privacy.guarantee}`)],
  "NDCG@10": (model) => [figure(model.accuracy?.ndcg_at_10, 4), model.in_sample && h("small", null, "in-sample"), model.warnings.map((warning) => h("small", null, warning))],
  "Top 10s that hit": (model) => model.visits.filter((fit) => fit.events).map((fit) =>
    h("small", null, `${VISITS[fit.visit]}: ${percent(fit.hit_rate)}, trending ${percent(fit.trending_hit_rate)}`)),
  Created: (model) => time(model.created_at),
  Action: (model) => !model.active && [
    isAdmin && activation(`models/${model.version}`, `Serve model ${model.version}? ${REFIT}`), " ",
    active && link(`comparison/${active}-${model.version}`, "Compare"),
  ],
});

const moduleColumns = (active, isAdmin) => ({
  Version: (one) => [link(`module/${one.version}`, `module ${one.version}`), " ", one.current && tag(one.in_force ? "in_force" : "idle")],
  Attribute: (one) => [one.attribute, h("small", null, `${one.method}${one.chosen ? ` (${one.chosen})` : ""}, for model ${one.model_version}`)],
  "Attack AUC": (one) => change(one.audit.attack_auc_before, one.audit.attack_auc_after),
  "NDCG kept": (one) => percent(one.audit.ndcg_kept?.value),
  Created: (one) => time(one.created_at),
  Action: (one) => isAdmin && !one.current && one.model_version === active &&
    activation(`modules/${one.version}`, `Use module ${one.version} for ${one.attribute}? It is used as it is, without a new fit.`),
});

const jobColumns = {
  Job: ({ task, module_version: made }) => [
    `${words(task.kind)} ${task.version ?? task.attribute ?? task.model ?? ""}`,
    task.kind === "train_module" && made && h("small", null, link(`module/${made}`, "Its audit and preview")),
  ],
  Status: (job) => [tag(job.status), job.error && h("small", null, asSentence(job.error.detail))],
  Started: (job) => [time(job.created_at), h("small", null, `by ${job.requested_by}`)],
};

function retraining() {
  async function work({ model }) {
    if (confirm(`Train ${model || "a model"} on the stored data, and serve it? ${REFIT}`)) await start("models", model ? { model } : {}).then(refresh);
  }
  return h(Form, { work, buttons: ["Train and serve"] }, select("Model", "model", [["", "choose by the data"], ...MODELS.map((name) => [name])]));
}

function replacement(attributes) {
  const work = ({ attribute, method, strength, kept }) => start("modules", {
    attribute,
    ...(method && { method }),
    ...(strength && { params: { strength: Number(strength) } }),
    ...(kept && { limits: { min_ndcg_kept: Number(kept) } }),
  }).then(refresh);
  return h(Form, { work, buttons: ["Train the module"] },
    select("Attribute", "attribute", attributes.map(({ name }) => [name])),
    select("Method", "method", METHODS),
    input("Strength", "strength", { type: "number", min: 0, step: "any", placeholder: "1" }),
    input(LIMITS.min_ndcg_kept, "kept", { type: "number", min: 0, max: 1, step: "any" }));
}

export function Versions() {
  const { isAdmin } = useRole();
  const load = async (signal) => ({
    active: (await api("events?kind=model_activated&newest_first=true&limit=1", { signal })).items[0]?.model_version,
    attributes: (await api("attributes", { signal })).items,
  });
  return [
    heading("Versions", "A module belongs to one model. Going back to an earlier model or module uses what was fitted then."),
    loaded(useData("versions", load), ({ active, attributes }) => [
      section("Jobs", h(Listing, { route: "jobs", columns: jobColumns, empty: "There has been none.", isBusy: (job) => !job.finished_at })),
      section("Models", h(Listing, { route: "models", columns: modelColumns(active, isAdmin), empty: "There is none." }), quiet(NDCG)),
      isAdmin && section("Retrain", retraining()),
      section("Modules", h(Listing, { route: "modules", columns: moduleColumns(active, isAdmin), empty: "There is none. The first request for an attribute trains one." }), quiet(AUC)),
      isAdmin && attributes.length > 0 && section("Fit a module",
        quiet("Without a request it covers nobody, so you can read its audit and preview it first. Otherwise it replaces the one in force, if it meets the limits of every active request."), replacement(attributes)),
    ]),
  ];
}

export function Module({ name: version }) {
  const { isAdmin } = useRole();
  return loaded(useData(version, (signal) => api(path`modules/${version}`, { signal })), (one) => [
    h("h1", null, `Module ${one.version}: ${one.attribute} `, one.in_force && tag("in_force")),
    audit(one.audit),
    isAdmin && one.current && h(Preview, { attribute: one.attribute }),
    section("Record", facts([
      ["Method", joined([one.method, ...Object.entries(one.params).map(([name, value]) => `${name} ${value}`)])],
      ["The fit chose", one.chosen],
      ["Model", `version ${one.model_version}`],
      ["Created", [time(one.created_at), `, in ${figure(one.training_seconds, 1)} s`]],
      ["SHA-256", one.checksum],
    ])),
  ]);
}

export function Comparison({ name: pair }) {
  const [from, to] = pair.split("-");
  return [
    heading(`From model ${from} to model ${to}`),
    loaded(useData(pair, (signal) => api(path`models/${from}/comparison/${to}`, { signal })), (found) =>
      section(`The lists of ${found.users} users, before any erasure`, facts(impactFacts(found)))),
  ];
}
