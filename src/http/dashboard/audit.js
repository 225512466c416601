// An audit: each attacker before and after against the chance line, and beside that the cost.

import { exposure } from "./exposure.js";
import { AUC, NDCG, change, facts, figure, note, percent, quiet, section, tag, words } from "./text.js";
import { h } from "./vendor/preact.js";

const CHANNELS = {
  vectors: "Sees user vectors",
  lists: "Sees only top-10 lists",
  long_lists: "Sees top-100 lists",
  probe: "Sees the history, as a back end does",
  folded_in: "Sees a new user's or a session's vector",
  repeated: "Sees 16 of a user's vectors over time",
  repeated_lists: "Sees 16 of a user's top 10s over time",
};
// Where a channel's figures have another name than it has.
const FIGURES = { vectors: "attack", lists: "list", long_lists: "long_list", repeated_lists: "repeated_list" };
const LOWEST = 0.45;
const share = (auc) => ((Math.max(auc, LOWEST) - LOWEST) / (1 - LOWEST)) * 100;
const mark = (kind, auc, ...text) => h(text.length ? "small" : "span", { class: kind, style: `left: ${share(auc)}%` }, text);
const range = (kind, { low, high }) => h("span", { class: `range ${kind}`, style: `left: ${share(low)}%; right: ${100 - share(high)}%` });

function attacker(one, byChance) {
  const marks = ["before", "after"].map((when) => [range(when, one[when].auc), mark(`dot ${when}`, one[when].auc.value)]);
  return [
    h("span", null, words(one.name)),
    h("div", { class: "track", "aria-hidden": true }, byChance && range("luck", { low: 0.5, high: byChance }), mark("chance", 0.5), marks),
    h("span", null, change(one.before.auc.value, one.after.auc.value)),
  ];
}

function plot(found) {
  const { attackers } = found;
  if (!attackers.length) return quiet("Too few held-out users have a label to attack.");
  const group = ([sees, title]) => {
    const own = attackers.filter((one) => one.sees === sees);
    const byChance = found[`${FIGURES[sees] ?? sees}_auc_by_chance`];
    const heading = h("h3", null, title, byChance && `; by chance up to ${figure(byChance)}`);
    return own.length > 0 && [heading, own.map((one) => attacker(one, byChance))];
  };
  const axis = h("div", { class: "track", "aria-hidden": true }, mark(null, 0.5, "chance"), mark(null, 0.75, "0.75"), mark(null, 1, "1"));
  return [
    h("div", { class: "plot" }, Object.entries(CHANNELS).map(group), h("span"), axis),
    quiet("AUC ", h("span", { class: "before" }, "■ before"), " and ", h("span", { class: "after" }, "● after"),
      ", with 95% intervals, on users whom the fit never saw. ", AUC),
  ];
}

export function impactFacts(impact) {
  const shift = ({ before, after }, digits) => change(before, after, digits);
  return [
    ["Users whose top 10 changed", percent(impact.impacted_share)],
    ["Jaccard distance", figure(impact.jaccard_distance)],
    ["Recall@10", shift(impact.recall_at_10, 3)],
    ["Popularity lift", shift(impact.pop_lift)],
    ["… for niche taste", shift(impact.pop_lift_low)],
    ["… for mainstream taste", shift(impact.pop_lift_high)],
  ];
}

// A module that was rejected protects nobody, so its verdict is not shown as a success.
export function audit(found, { isRejected } = {}) {
  const kept = found.ndcg_kept;
  // That a channel does not exist for this model is no gap in the audit.
  const gaps = Object.entries(found.unmeasured).filter(([name]) => !name.startsWith("repeated_"));
  const notes = new Set([...found.warnings, ...gaps.map(([, why]) => why)]);
  if (found.in_sample) notes.add("accuracy is in-sample: the model may have been trained on the test items");
  const lead = section("In short", found.summary.map((sentence) => h("p", null, sentence)), found.exposure && exposure(found.exposure));
  const detail = h("div", { class: "columns" },
    section(["Attackers ", tag(isRejected ? "rejected" : found.verdict)], !isRejected && quiet(`Verdict: ${found.verdict_reason}.`), plot(found)),
    section("Cost",
      facts([
        ["NDCG@10 kept", kept ? `${percent(kept.value)} (${percent(kept.low)} to ${percent(kept.high)})` : "–"],
        ...found.ndcg_kept_by_class.filter((one) => one.ndcg_kept).map((one) => [`… for ${one.class}`, percent(one.ndcg_kept.value)]),
        ["NDCG@10", change(found.ndcg_before, found.ndcg_after, 3)],
        ["Of each top 10 stays", percent(found.top10_overlap)],
        ...impactFacts(found.impact),
      ]),
      quiet(NDCG),
      [...notes].map((text) => note(`Note: ${text}.`))));
  return [lead, detail];
}
