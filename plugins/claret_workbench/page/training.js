// Training, with an expert panel built from the classifiers' declared parameters.

import { address, get, post } from "./api.js";
import { $, element, show } from "./dom.js";
import { attempt, onUpdate, state, update } from "./state.js";

let choices, rows = [];

const written = (value) => (value?.start === undefined ? [value ?? []].flat().join(", ") : JSON.stringify(value));

function parsed(text, isList) {
  if (text.trim().startsWith("{")) return JSON.parse(text);
  const values = text.split(",").map((word) => word.trim()).filter(Boolean)
    .map((word) => (["true", "false"].includes(word) ? word === "true" : isNaN(word) ? word : Number(word)));
  return values.length > 1 || isList ? values : values[0];
}

/** A classifier's row, and a function that gives its table for the suite. */
function expertRow(name, table) {
  const used = element("input", { type: "checkbox", checked: table !== undefined, name });
  const fields = (choices.classifiers[table?.use ?? name] ?? []).map((parameter) => {
    const placeholder = parameter.grid.length ? `tuned: ${written(parameter.grid)}` : written(parameter.default);
    const value = written(table?.[parameter.name]), oninput = () => (used.checked = true);
    return [parameter, element("input", { value, placeholder, oninput, name: `${name}.${parameter.name}` })];
  });
  const labels = fields.map(([{ name, help }, input]) => element("label", { title: help }, name, input));
  const settings = () => {
    const given = { ...table };
    for (const [{ name, list }, { value }] of fields) given[name] = value.trim() ? parsed(value, list) : undefined;
    return used.checked ? [[name, given]] : [];
  };
  return { node: element("div", {}, element("label", {}, used, ` ${name}`), element("span", {}, ...labels)), settings };
}

function drawExpertPanel() {
  const { classifiers, folds } = choices.suites[state.organ];
  const tables = Array.isArray(classifiers) ? Object.fromEntries(classifiers.map((name) => [name, {}])) : classifiers;
  rows = Object.keys({ ...tables, ...choices.classifiers }).map((name) => expertRow(name, tables[name]));
  $("expert").replaceChildren(...rows.map((row) => row.node));
  $("folds").value = folds ?? 8;
  $("train").textContent = `Train the ${state.organ} suite`;
}

async function follow() {
  const { running, stage, done, total, problem, study } = await get("training");
  Object.assign($("progress"), { hidden: !running, max: total || 1 });
  if (total) $("progress").value = done;
  else $("progress").removeAttribute("value");
  $("train").disabled = running;
  $("cancel").hidden = !running;
  $("stage").textContent = stage ?? "It learns from every labeled scan, and tests on patients that it has not seen.";
  if (problem) show("problem", problem);
  if (study !== state.study) update({ study, maps: null });
  if (running) setTimeout(() => attempt(follow), 300);
}

$("train").onclick = () => attempt(async () => {
  const classifiers = Object.fromEntries(rows.flatMap((row) => row.settings()));
  show("problem", "");
  await post("training", {}, { ...choices.suites[state.organ], classifiers, folds: $("folds").valueAsNumber });
  await follow();
});
$("cancel").onclick = () => attempt(() => post("cancel"));
$("organ").onchange = () => update({ organ: $("organ").value, metabolites: null });

export async function prepareTraining() {
  choices = await get("choices");
  $("organ").replaceChildren(...Object.keys(choices.suites).map((name) => new Option(name)));
  update({ organ: $("organ").value });
  await follow();
}

onUpdate((changes) => {
  if (changes.organ) drawExpertPanel();
  const wanted = state.study && address("report", { study: state.study });
  $("report").hidden = !wanted;
  if (state.view === "train" && wanted && $("report").getAttribute("src") !== wanted) $("report").src = wanted;
});
