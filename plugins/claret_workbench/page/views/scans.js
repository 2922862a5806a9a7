// The list of scans, and what was chosen for the open one.

import { listedScan, openScan, scanPicture } from "../model/place.js";
import { changeSettings, get } from "../model/server.js";
import { complain, settings, state, update } from "../model/state.js";
import { Button, Select, counted, html } from "./controls.js";
import { PatientForm } from "./plan.js";

function Entry({ name, patient, series, problem, notes, labeled }) {
  const screen = state.view.screen === "train" ? "label" : state.view.screen;
  return html`<li><${Button} pressed=${name === state.view.scan} onClick=${() => openScan(name, { screen })}>
    ${name}
    ${series && html`<small>${series}</small>`}
    <small class=${problem && "problem"}>${problem || `${patient ?? "No patient named"}: ${counted(labeled, "voxel")} labeled`}</small>
    ${notes.map((note) => html`<small class="caution">${note}</small>`)}
  <//></li>`;
}

export const ScanList = () => html`
  <h2>${state.shared.folder}</h2>
  <ul id="scans">${state.shared.scans.map((scan) => html`<${Entry} key=${scan.name} ...${scan} />`)}</ul>`;

/** Offered where several series of an export would fit. */
function PairingChoice({ part, label, series, undecided }) {
  const { pairings } = settings(), { scan } = state.view;
  if (Object.keys(series).length < 2) return null;
  const onChoose = (key) => changeSettings({ pairings: { ...pairings, [scan]: { ...pairings[scan], [part]: key || null } } });
  const options = [["", undecided ? "Choose one" : "The best fit"], ...Object.entries(series)];
  return html`<p class=${undecided && "caution"}>
    <${Select} id=${`pair-${part}`} label=${label} options=${options} value=${pairings[scan]?.[part] ?? ""} onChoose=${onChoose} />
  </p>`;
}

function Identity({ name }) {
  const reveal = () => get("identity", { name }).then((text) => update({ identity: { name, text } }), complain);
  return state.identity?.name === name ? html`<p>${state.identity.text}</p>` : html`<button onClick=${reveal}>Whose scan is this?</button>`;
}

export function AboutScan() {
  const { value: scan } = scanPicture();
  return scan && html`<div id="about">
    <${PairingChoice} part="water" label=${scan.hasWater ? "Water reference" : "Which water reference is this scan's?"} series=${scan.waters} undecided=${!scan.hasWater} />
    <${PairingChoice} part="anatomy" label="Anatomy" series=${scan.anatomies} />
    ${[scan.protocol, ...scan.notes].map((note) => html`<p>${note}</p>`)}
    ${listedScan().series && html`<${Identity} name=${state.view.scan} />`}
    <details key=${state.view.scan}><summary>Change the patient</summary><${PatientForm} name=${state.view.scan} /></details>
  </div>`;
}
