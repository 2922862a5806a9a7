// What the study would learn from, what it still needs, and the buttons that mend it.

import { classColor } from "../drawing/overlay.js";
import { openScan } from "../model/place.js";
import { act, changeSettings } from "../model/server.js";
import { settings, state } from "../model/state.js";
import { Button, Swatch, counted, html } from "./controls.js";

const MOST_SUGGESTED = 4;

/** Put a name into a list of the settings, or take it out. */
function include(list, name, wanted) {
  changeSettings({ [list]: [...settings()[list].filter((each) => each !== name), ...(wanted ? [name] : [])] });
}

function Needs({ missing, scans_to_open: scans }) {
  if (!missing) return html`<span class="good">Enough to train</span>`;
  return html`<span class="caution">Needs ${counted(missing, "more patient")}.</span>
    ${scans.length ? " Open " : " "}
    ${scans.slice(0, MOST_SUGGESTED).map((name) => html`<button key=${name} onClick=${() => openScan(name, { screen: "label" })}>${name}</button>`)}
    ${scans.length < missing && " Copy more patients' scans into the folder."}`;
}

function Role({ name, is_tumor: role, asks_role: asks }) {
  if (!asks) return role ? "Yes" : "No";
  const answer = (value, text) => html`
    <${Button} pressed=${role === value} onClick=${() => changeSettings({ is_tumor: { ...settings().is_tumor, [name]: value } })}>${text}<//>`;
  return html`${answer(true, "Yes")}${answer(false, "No")}${role === null && html`<span class="caution">Please say</span>`}`;
}

function ClassRow(plan) {
  const { name, patients, voxels, too_poor: tooPoor, skipped } = plan;
  return html`<tr data-class=${name} class=${skipped && "skipped"}>
    <th><${Swatch} color=${classColor(name)} />${name}</th>
    <td>${counted(voxels, "voxel")}${tooPoor > 0 && html`<small>and ${tooPoor} too poor to use</small>`}</td>
    <td>${counted(patients.length, "patient")}<small>${patients.join(", ")}</small></td>
    <td>${skipped ? "Left out" : html`<${Needs} ...${plan} />`}</td>
    <td>${!skipped && html`<${Role} ...${plan} />`}</td>
    <td>${voxels + tooPoor > 0 && html`<button onClick=${() => include("skipped_classes", name, !skipped)}>${skipped ? "Take in" : "Leave out"}</button>`}</td>
  </tr>`;
}

export function PatientForm({ name }) {
  const onSubmit = (event) => {
    event.preventDefault();
    act("patient", { name }, event.target.elements.pseudonym.value);
  };
  const known = new Set(state.shared.scans.map((scan) => scan.patient).filter(Boolean)), list = `patients of ${name}`;
  return html`<form onSubmit=${onSubmit}>
    <input type="text" name="pseudonym" list=${list} required pattern=".*\\S.*" placeholder="Such as sub-07" aria-label="Pseudonym" autocomplete="off" />
    <datalist id=${list}>${[...known].map((each) => html`<option value=${each} />`)}</datalist>
    <button>Name the patient</button>
  </form>`;
}

export const Obstacle = ({ text, skip, name_patient: unnamed, mix_protocols: canMix, set_aside: files, forget_missing: gone }) => html`<div class="alert mild">
  <p>${text}</p>
  ${unnamed && html`<${PatientForm} name=${unnamed} />`}
  ${skip.map((name) => html`<button onClick=${() => include("skipped_scans", name, true)}>Leave out ${name}</button>`)}
  ${canMix && html`<button onClick=${() => changeSettings({ mixed_protocols: true })}>Accept several protocols</button>`}
  ${files.map((file) => html`<button title="It gets the ending .unused" onClick=${() => act("set-aside", {}, file)}>Set aside ${file}</button>`)}
  ${gone && html`<button onClick=${() => act("forget-missing", {})}>Remove their rows</button>`}
</div>`;

export function Plan() {
  const { plan, scans } = state.shared;
  const labeled = scans.filter((scan) => scan.labeled), { skipped_scans: skipped, mixed_protocols: mixed } = settings();
  return html`<div id="plan">
    <table>
      <thead><tr><th>Class</th><th>Labeled</th><th>Who has it</th><th>Each class needs three patients</th><th>Counts as tumor?</th><th /></tr></thead>
      <tbody>${plan.classes.map((each) => html`<${ClassRow} key=${each.name} ...${each} />`)}</tbody>
    </table>
    ${plan.obstacles.map((each) => html`<${Obstacle} key=${each.text} ...${each} />`)}
    ${plan.unreadable.length > 0 && html`<p class="caution">Left out, since they cannot be opened: ${plan.unreadable.join(", ")}</p>`}
    ${mixed && html`<p>Several protocols are accepted. <button onClick=${() => changeSettings({ mixed_protocols: false })}>Accept only one</button></p>`}
    ${labeled.length > 0 && html`<p id="included">Learn from: ${labeled.map(({ name }) => html`<label key=${name}>
      <input type="checkbox" checked=${!skipped.includes(name)} onChange=${({ target }) => include("skipped_scans", name, !target.checked)} /> ${name}
    </label> `)}</p>`}
  </div>`;
}
