// The settings that all processes share.

import { api } from "./api.js";
import { Button, Form, heading, input, loaded } from "./controls.js";
import { refresh, useData, useRole } from "./state.js";
import { count, quiet, section, tag } from "./text.js";
import { h } from "./vendor/preact.js";
import { inPageWords } from "./wording.js";

const put = (body, options = "") => api(`settings${options}`, { method: "PUT", body });
const daysOrNull = (typed) => (typed === "" ? null : Number(typed));
const daysInput = (label, value, placeholder) => input(label, "days", { type: "number", min: 0, step: "any", defaultValue: value ?? "", placeholder });

function retraining({ retrain_after_days: days, retraining: { state, detail } }, isAdmin) {
  const work = (typed) => put({ retrain_after_days: daysOrNull(typed.days) }).then(refresh);
  return section(["Retraining ", tag(state)],
    h("p", null, state === "on" && `Every ${count(days, "day")}. `, inPageWords(detail)),
    quiet("It lets deletions reach the model, and keeps lists fresh. The new model goes live only if it is not clearly worse, and every ",
      "erasure passes. It does not apply to an imported model or one with differential privacy, and a rollback pauses it."),
    isAdmin && h(Form, { work, buttons: ["Set the retraining"] }, daysInput("Days between trainings", days, "never")));
}

async function setRetention(typed) {
  const body = { retention_days: daysOrNull(typed.days) };
  if (body.retention_days !== null) {
    const { expiring_interactions: expiring, warnings } = await put(body, "?dry_run=true");
    if (!confirm(`This deletes ${count(expiring, "interaction")} now, and others as they grow old. ${warnings.join(" ")} It cannot be undone. Go on?`)) return;
  }
  await put(body).then(refresh);
}

function retention({ retention_days: days }, isAdmin) {
  return section("Retention",
    h("p", null, days === null ? "Interactions are kept for ever." : `Interactions are deleted after ${count(days, "day")}.`),
    isAdmin && h(Form, { work: setRetention, buttons: ["Set the retention"] }, daysInput("Days to keep an interaction", days, "for ever")));
}

function labels({ exclude_objectors_labels: isExcluded }, isAdmin) {
  return section("The labels of those who object",
    h("p", null, isExcluded ? "Later fits leave their labels out." : "Fits use their labels like anyone's, to learn what to erase."),
    isAdmin && h(Button, { work: () => put({ exclude_objectors_labels: !isExcluded }) }, isExcluded ? "Use their labels" : "Leave their labels out"));
}

export function Settings() {
  const { isAdmin } = useRole();
  return [
    heading("Settings", isAdmin ? "They hold for all replicas and workers." : "Only an admin can change them."),
    loaded(useData("settings", (signal) => api("settings", { signal })), (settings) => [retraining, retention, labels].map((part) => part(settings, isAdmin))),
  ];
}
