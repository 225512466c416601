// Rollouts: starting one, its lift over time, and ending it.

import { api, path } from "./api.js";
import { Button, Form, Listing, heading, input, loaded, select } from "./controls.js";
import { go, useData, useRole } from "./state.js";
import { count, facts, figure, link, note, problem, quiet, section, table, tag, time } from "./text.js";
import { h } from "./vendor/preact.js";
import { asSentence } from "./wording.js";

const ENDINGS = { stopped: "It was ended by hand.", adopted: "Everyone got it.", overtaken: "Another model went live." };
const PLOT = { width: 640, height: 220, left: 64, bottom: 26, margin: 10 };
// The first intervals can be so wide that they would flatten the last. The axis spans at most this many of those.
const MAX_SPAN = 4;

const treatment = (rollout) => (rollout.erase ? `${rollout.erase} erased` : `model ${rollout.model_version}`);
const audience = ({ share }) => `${Number((share * 100).toPrecision(4))}% of the people`;
const signed = (share) => `${share < 0 ? "−" : "+"}${Math.abs(share * 100).toFixed(1)}%`;
const isOpen = ({ status }) => status === "preparing" || status === "running";
const isPreparing = ({ status }) => status === "preparing";

function span(days) {
  const [unit, perDay] = [["day", 1], ["hour", 24], ["minute", 1440]].find(([, perDay]) => days * perDay >= 2) ?? ["second", 86400];
  return count(Math.round(days * perDay), unit);
}

const columns = {
  Rollout: (rollout) => link(`rollout/${rollout.id}`, `${treatment(rollout)} for ${audience(rollout)}`),
  Status: (rollout) => [tag(rollout.status), h("small", null, ENDINGS[rollout.ending])],
  Created: (rollout) => [time(rollout.created_at), h("small", null, `by ${rollout.requested_by}`)],
};

function starter({ models, attributes }) {
  const choices = [
    ...attributes.map(({ name }) => [JSON.stringify({ erase: name }), `${name} erased`]),
    ...models.filter((model) => !model.active).map(({ version, model }) => [JSON.stringify({ model_version: version }), `model ${version} (${model})`]),
  ];
  async function work({ choice, percent }) {
    const body = { ...JSON.parse(choice), share: percent / 100 };
    if (!confirm(`Serve ${audience(body)} with ${treatment(body)}? The erasers that they need are fitted and audited first.`)) return;
    go(`rollout/${(await api("rollouts?wait=0", { method: "POST", body })).id}`);
  }
  return section("Start a rollout", choices.length === 0 ? quiet("There is no other model, and no attribute.") : h(Form, { work, buttons: ["Start the rollout"] },
    select("The treated people get", "choice", choices),
    input("Percent of the people", "percent", { type: "number", min: 0.1, max: 99.9, step: "any", defaultValue: 50, required: true })));
}

export function Rollouts() {
  const { isAdmin } = useRole();
  async function load(signal) {
    const routes = ["rollouts?newest_first=true&limit=1", "models?newest_first=true", "attributes"];
    const [rollouts, models, attributes] = await Promise.all(routes.map(async (route) => (await api(route, { signal })).items));
    return { isTaken: rollouts.some(isOpen), models, attributes };
  }
  return [
    heading("Rollouts", "A share of the people gets another model, or one more erased attribute, and their events are compared with those of the rest."),
    section("Newest first", h(Listing, { route: "rollouts", columns, empty: "There has been none.", isBusy: isPreparing })),
    isAdmin ? loaded(useData("rollouts", load), (found) => (found.isTaken ? quiet("One rollout runs at a time.") : starter(found))) : quiet("Only an admin can start one."),
  ];
}

function plot(overTime) {
  const points = overTime.filter(({ lift }) => lift);
  const { days, lift: last } = points.at(-1);
  const reach = (MAX_SPAN * (last.high - last.low)) / 2;
  const lowest = Math.min(0, Math.max(last.value - reach, Math.min(...points.map(({ lift }) => lift.low))));
  const highest = Math.max(0.01, Math.min(last.value + reach, Math.max(...points.map(({ lift }) => lift.high))));
  const { width, height, left, bottom, margin } = PLOT;
  const x = (time) => left + (time / days) * (width - left - margin);
  const y = (share) => margin + ((highest - Math.min(highest, Math.max(lowest, share))) / (highest - lowest)) * (height - bottom - margin);
  const line = (part, some = points) => some.map((point) => `${x(point.days)},${y(point.lift[part])}`).join(" ");
  const ticks = [0, ...[lowest, highest].filter((share) => Math.abs(y(share) - y(0)) > 14)];

  return h("svg", { class: "lift", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The lift over time, with its interval" },
    h("polygon", { points: `${line("high")} ${line("low", points.toReversed())}` }),
    h("line", { x1: left, x2: x(days), y1: y(0), y2: y(0) }),
    h("polyline", { points: line("value") }),
    h("circle", { cx: x(days), cy: y(last.value), r: 4 }),
    ticks.map((share) => h("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, share ? signed(share) : "0")),
    h("text", { x: left, y: height - 6 }, "the start"),
    h("text", { x: x(days), y: height - 6, "text-anchor": "end" }, `after ${span(days)}`));
}

const resultColumns = {
  Event: ({ event }) => event ?? h("strong", null, "all kinds"),
  "The rest, per person": ({ control }) => figure(control, 3),
  "Treated, per person": ({ treated }) => figure(treated, 3),
  Lift: ({ lift }) => (lift ? [signed(lift.value), h("small", null, `${signed(lift.low)} to ${signed(lift.high)}`)] : "too few people"),
};

function result({ summary, people, results, over_time: overTime }) {
  return section("Result",
    h("p", null, h("strong", null, summary)),
    overTime.at(-1).lift && [plot(overTime), quiet("The lift in all events so far. The band is a 95% interval that holds however often you look, and the dashed line is no difference.")],
    table(resultColumns, results, "", false),
    quiet(`It compares ${people.treated.toLocaleString("en")} treated people with ${people.control.toLocaleString("en")} others. Dislikes do not count.`));
}

export function Rollout({ name: id }) {
  const { isAdmin } = useRole();
  const route = path`rollouts/${id}`;
  return loaded(useData(id, (signal) => api(route, { signal }), isPreparing), (rollout) => [
    h("h1", null, `Rollout: ${treatment(rollout)} for ${audience(rollout)} `, tag(rollout.status)),
    isPreparing(rollout) && quiet("Its erasers are being fitted and audited. Nobody is treated yet."),
    rollout.error && problem(asSentence(rollout.error.detail)),
    rollout.warnings.map((warning) => note(asSentence(warning))),
    isOpen(rollout) && h("p", null,
      h(Button, { work: () => {} }, "Read it again"), " ",
      isAdmin && h(Button, { work: () => api(route, { method: "DELETE" }), question: "End the rollout? Everyone gets their usual lists again, and the result stays." }, "End the rollout")),
    rollout.summary && result(rollout),
    section("Record", facts([
      ["The rest get", `model ${rollout.control_model_version}`],
      ["Created", [time(rollout.created_at), ` by ${rollout.requested_by}`]],
      ["Started", time(rollout.started_at)],
      ["Ended", rollout.ended_at && [time(rollout.ended_at), ". ", ENDINGS[rollout.ending]]],
    ])),
  ]);
}
