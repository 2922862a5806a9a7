// The list of scans, and moving between scans and slices.

import { get, unpack } from "./api.js";
import { $, element, show } from "./dom.js";
import { attempt, labelMap, onUpdate, state, update } from "./state.js";

let latest = 0; // answers to earlier requests are dropped

async function fetchSlice(name, z) {
  const found = await get("slice", { name, z });
  return { ...found, gray: unpack(found.gray), peaks: unpack(found.peaks), spectra: unpack(found.spectra, Uint16Array) };
}

export async function openScan(name) {
  const turn = ++latest;
  update({ scan: null, slice: null, maps: null, metabolites: null });
  show("problem", "");
  show("status", `Opening ${name}…`);
  const scan = await get("scan", { name }), [x, y, z] = scan.grid.map((size) => Math.floor(size / 2));
  const [slice, labels] = await Promise.all([fetchSlice(name, z), get("labels", { name })]);
  if (turn !== latest) return;
  show("status", scan.protocol);
  update({ scan, slice, labels: labelMap(labels), voxel: [x, y], anchor: [x, y] });
}

export async function openSlice(z) {
  if (!state.scan || z < 0 || z >= state.scan.grid[2]) return;
  const turn = ++latest, slice = await fetchSlice(state.scan.name, z);
  if (turn === latest) update({ slice, anchor: state.voxel });
}

function entry({ name, patient, problem, labeled, voxels }) {
  const about = problem
    ? [element("small", { className: "problem" }, problem)]
    : [
        element("small", {}, `${patient ?? "No patient named"}: ${labeled} of ${voxels} labeled`),
        element("progress", { value: labeled, max: voxels }),
      ];
  const onclick = () => attempt(() => openScan(name));
  return element("li", {}, element("button", { onclick, ariaPressed: name === state.scan?.name }, name, ...about));
}

export async function listScans() {
  const { name, scans, quantifies } = await get("cohort");
  $("folder").textContent = name;
  if (!scans.length) show("problem", "There are no MR spectra in this folder. Copy scans into it, then reload the page.");
  update({ scans, quantifies });
}

$("slice").oninput = () => attempt(() => openSlice($("slice").valueAsNumber));

onUpdate((changes) => {
  if ("scans" in changes || "scan" in changes) $("scans").replaceChildren(...state.scans.map(entry));
  if (changes.slice) {
    Object.assign($("slice"), { max: state.scan.grid[2] - 1, value: state.slice.z });
    $("slice-number").textContent = `z = ${state.slice.z}`;
  }
});
