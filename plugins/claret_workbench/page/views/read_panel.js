// The panel of Read: the chosen voxel's value, the map's legend and cautions, and its exports.

import { STUDY_LAYER } from "../model/layers.js";
import { indexOf } from "../model/place.js";
import { download } from "../model/server.js";
import { look, state, update } from "../model/state.js";
import { Select, Slider, Swatch, html } from "./controls.js";

const EXPORTS = { "map.png": "PNG", "map.nii.gz": "NIfTI", "quality.nii.gz": "Quality NIfTI", "voxels.csv": "Table", "report.html": "Report" };

const Legend = ({ scale, keys, hint }) => html`<p id="legend">
  ${scale && html`${scale.low}<span class="scale" style=${{ background: `linear-gradient(to right, ${scale.stops})` }} />${scale.high}. `}
  ${keys.map(([name, color]) => html`<${Swatch} color=${color} />${name}. `)}${hint}
</p>`;

function Refusal({ name, error }) {
  const mapAnyway = () => update({ mappedAnyway: [...state.mappedAnyway, name] });
  return html`<p id="refusal" class="caution">
    The study does not map this scan: ${error.message} ${error.kind === "mismatch" && html`<button onClick=${mapAnyway}>Map it anyway</button>`}
  </p>`;
}

function Exports({ query, files }) {
  const stem = `${query.name}_${query.title === STUDY_LAYER ? "tumor" : query.title}`.replace(/[^\p{L}\p{N}+-]+/gu, "_");
  return html`<p id="exports">Save ${files.map((file) => html`
    <button key=${file} onClick=${() => download("export", { ...query, file }, `${stem}_${file}`)}>${EXPORTS[file]}</button>`)}</p>`;
}

export function ReadPanel({ scan, layer: { titles, title, refusal, query, value, error } }) {
  const onChange = ({ target }) => look({ palette: target.checked ? "colorblind" : "traffic" });
  return html`
    <p id="answer">${value?.readings[indexOf(scan, scan.voxel)] ?? error?.message ?? "Computing the map…"}</p>
    <p>
      <${Select} id="layer" label="Show" options=${titles.map((each) => [each, each])} value=${title} onChoose=${(layer) => look({ layer })} />
      <${Slider} label="Opacity" name="opacity" />
      ${title === STUDY_LAYER && html`
        <label><input id="colorblind" type="checkbox" checked=${state.view.palette === "colorblind"} onChange=${onChange} /> Color-blind safe</label>`}
    </p>
    ${value && html`<${Legend} ...${value} /><${Exports} query=${query} files=${value.files} />`}
    <div id="notes">
      ${refusal && html`<${Refusal} name=${scan.name} error=${refusal} />`}
      ${value?.notes.map((note) => html`<p class=${title === STUDY_LAYER && "caution"}>${note}</p>`)}
      <p>${value?.finding}</p>
    </div>`;
}
