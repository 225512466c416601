// Model and module versions, with rollback.

import { api, finished, path } from "./api.js";
import { audit, impactFacts } from "./audit.js";
import { button, change, el, facts, figure, link, listing, percent, quiet, refresh, section, tag, time } from "./dom.js";

function activation(kind, version, question) {
  const activate = () => api(`${kind}/${version}/activate?wait=0`, { method: "POST" }).then(finished).then(refresh);
  return button("Activate", activate, question);
}

const modelColumns = (active) => ({
  Version: (model) => [model.version, " ", model.active && tag("active")],
  Model: (model) => [model.model, model.seed != null && `, seed ${model.seed}`, model.privacy && el("small", null, `${model.privacy.mechanism}, ε = ${model.privacy.epsilon}. ${model.privacy.guarantee}`)],
  "NDCG@10": (model) => [figure(model.accuracy?.ndcg_at_10, 4), model.in_sample && el("small", null, "in-sample"), model.warnings.map((warning) => el("small", null, warning))],
  Created: (model) => time(model.created_at),
  Action: (model) => !model.active && [
    activation("models", model.version, `Serve model ${model.version}? Every attribute in force is refitted for it first.`), " ",
    active && link(`comparison/${active}-${model.version}`, "Compare"),
  ],
});

const moduleColumns = (active) => ({
  Version: (one) => [link(`module/${one.version}`, `module ${one.version}`), " ", one.current && tag(one.in_force ? "in_force" : "idle")],
  Attribute: (one) => [one.attribute, el("small", null, `${one.method}, for model ${one.model_version}`)],
  "Attack AUC": (one) => change(one.audit.attack_auc_before, one.audit.attack_auc_after),
  "NDCG kept": (one) => percent(one.audit.ndcg_kept?.value),
  Created: (one) => time(one.created_at),
  Action: (one) => !one.current && one.model_version === active && activation("modules", one.version, `Use module ${one.version} for ${one.attribute}?`),
});

export async function versions() {
  const active = (await api("events?kind=model_activated&newest_first=true&limit=1")).items[0]?.model_version;
  return [
    el("h1", null, "Versions"),
    quiet("A module belongs to one model. Activating an earlier version of either rolls back to it."),
    section("Models", await listing("models", modelColumns(active), "There is none. Train one with: recuse train")),
    section("Modules", await listing("modules", moduleColumns(active), "There is none. The first request for an attribute trains one.")),
  ];
}

export async function module(version) {
  const one = await api(path`modules/${version}`);
  return [
    el("h1", null, `Module ${one.version}: ${one.attribute} `, one.in_force && tag("in_force")),
    audit(one.audit),
    section("Record", facts([
      ["Method", [one.method, ...Object.entries(one.params).map(([name, value]) => `${name} ${value}`)].join(", ")],
      ["Model", `version ${one.model_version}`],
      ["Created", [time(one.created_at), `, in ${figure(one.training_seconds, 1)} s`]],
      ["SHA-256", one.checksum],
    ])),
  ];
}

export async function comparison(pair) {
  const [from, to] = pair.split("-");
  const found = await api(path`models/${from}/comparison/${to}`);
  return [el("h1", null, `From model ${from} to model ${to}`), section(`The lists of ${found.users} users, before any erasure`, facts(impactFacts(found)))];
}
