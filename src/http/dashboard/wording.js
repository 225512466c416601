// The service's messages name routes, fields and flags. These are the page's words for them, with who can take each step.

import { words } from "./text.js";

export const LIMITS = {
  max_attack_auc: "Highest attack AUC",
  max_list_auc: "Highest AUC on lists",
  min_ndcg_kept: "Lowest share of NDCG kept",
};
const FIT = "“Fit a module” (for an admin, under Versions)";

const REPLACEMENTS = [
  [/ at line \d+ column \d+/g, ""],
  [/`?(?:limits\.)?(max_attack_auc|max_list_auc|min_ndcg_kept)`?/g, (_, name) => `“${LIMITS[name]}”`],
  [/`?params\.strength`?/g, `“Strength” in ${FIT}`],
  [/`method` and `params`|`method`/g, "“Method”"],
  [/`until_active`/g, "“Until it is active”"],
  [/POST \/v1\/modules/g, FIT],
  [/POST \/v1\/audits/g, "“Audit now” (under Erasure)"],
  [/PUT \/v1\/users\/\{id\}\/profiling/g, "a user’s page"],
  [/DELETE \/v1\/rollouts\/[\w-]+/g, "an admin, under Rollouts,"],
  [/sync with --force/g, "preview it and tick the box"],
  [/Train a new (one|model)/g, "An admin can train a new $1"],
  [/set retrain_after_days again/g, "set the retraining again"],
  [/End that, and/g, "An admin can end that, and"],
  [/(?:with )?--dp-epsilon/g, "with differential privacy"],
  [/^retention_days:/, "Days to keep an interaction:"],
  [/^retrain_after_days:/, "Days between trainings:"],
  [/; null keeps/, "; an empty field keeps"],
  [/^users(\[\d+\])?:/, "User ids:"],
];

export const inPageWords = (text) => REPLACEMENTS.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement), text);

export const asSentence = (text) => inPageWords(text).replace(/^./, (first) => first.toUpperCase());

// A value of JSON, such as the settings in an event.
export function spelledOut(value) {
  if (value === null) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  const part = ([name, inner]) => (inner && typeof inner === "object" ? `${words(name)} (${spelledOut(inner)})` : `${words(name)}: ${spelledOut(inner)}`);
  return Object.entries(value).map(part).join("; ") || "none";
}
