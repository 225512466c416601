// The receipts of deletions, and the step that completes one.

import { api, path } from "./api.js";
import { Button, Listing } from "./controls.js";
import { useRole } from "./state.js";
import { tag, time } from "./text.js";
import { h } from "./vendor/preact.js";
import { inPageWords } from "./wording.js";

function removalOfModels({ receipt, old_models: old }) {
  const question = `Delete these model versions: ${old.join(", ")}? No rollback to them is possible afterwards.`;
  return old.length > 0 && h(Button, { work: () => api(path`deletions/${receipt}/models?versions=${old}`, { method: "DELETE" }), question }, "Delete the old versions");
}

function progress(one) {
  return [
    tag(one.status),
    h("small", null, one.models_holding.length ? `Models that rest on them: ${one.models_holding.join(", ")}.` : "No stored model rests on them."),
    one.next_steps.map((step) => h("small", null, inPageWords(step))),
    one.id_kept_until && h("small", null, "The id is kept until ", time(one.id_kept_until), ", for the next export."),
  ];
}

// Those of one id, or without `user` all.
export function Deletions({ user }) {
  const { mayObject } = useRole();
  const columns = {
    Receipt: (one) => h("code", null, one.receipt),
    Deleted: (one) => [time(one.deleted_at), h("small", null, `by ${one.deleted_by}`)],
    Status: progress,
    ...(mayObject && { Action: removalOfModels }),
  };
  return h(Listing, { route: "deletions", filters: { user }, columns, empty: "There has been none." });
}
