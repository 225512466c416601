// The audits that were repeated on later data.

import { api } from "./api.js";
import { Button, Listing } from "./controls.js";
import { useData, useRole } from "./state.js";
import { change, joined, link, percent, quiet, section, tag, time } from "./text.js";
import { h } from "./vendor/preact.js";

const columns = {
  Time: (one) => time(one.created_at),
  Attribute: (one) => [one.attribute, h("small", null, joined(one.module_versions.map((version) => link(`module/${version}`, `module ${version}`))))],
  Verdict: (one) => tag(one.audit.verdict),
  "Exposure gap": ({ audit }) => change(audit.exposure_gap_before, audit.exposure_gap_after),
  "Attack AUC": ({ audit }) => change(audit.attack_auc_before, audit.attack_auc_after),
  "NDCG kept": ({ audit }) => percent(audit.ndcg_kept?.value),
};

async function isAuditing(signal) {
  const jobs = await api("jobs?newest_first=true&limit=25", { signal });
  return jobs.items.some((job) => job.task.kind === "audit" && !job.finished_at);
}

export function Audits({ attribute }) {
  const { mayObject } = useRole();
  const { data: isBusy } = useData("auditing", isAuditing, Boolean);
  return section("Audits over time",
    h(Listing, { route: "audits", filters: { attribute }, columns, empty: "There has been none since the fit." }),
    quiet("The audit is repeated each week, if the data has changed."),
    isBusy ? h("p", { role: "status" }, "An audit is running.") : mayObject && h(Button, { work: () => api("audits", { method: "POST" }) }, "Audit now"));
}
