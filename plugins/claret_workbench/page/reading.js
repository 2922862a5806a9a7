// The study's maps of the open scan.

import { get, request, unpack, unpackEach } from "./api.js";
import { openSlice } from "./browsing.js";
import { $, element, show } from "./dom.js";
import { choose } from "./geometry.js";
import { METABOLITE_COLORS, palette } from "./overlay.js";
import { attempt, indexOf, labelAt, onUpdate, state, update } from "./state.js";

const EXPORTS = { "map.png": "PNG", "tumor.nii.gz": "Tumor NIfTI", "quality.nii.gz": "Quality NIfTI", "voxels.csv": "Table" };
const SCALES = { traffic: ["#00aa3c", "#ffe100", "#e11414"], colorblind: ["#0072b2", "#f0e442", "#c84600"] };
const percent = (share) => `${Math.round(100 * share)}%`;

async function loadMaps() {
  const { scan, study } = state;
  show("status", "Computing the map…");
  const found = await get("maps", { name: scan.name });
  if (scan !== state.scan || study !== state.study) return;
  const arrays = ["tumor", "quality", "trust", "unfamiliar"].map((key) => [key, unpack(found[key])]);
  const tables = { colors: unpackEach(found.colors, Uint8Array), classes: unpackEach(found.classes) };
  show("status", scan.protocol);
  update({ maps: { ...Object.fromEntries(arrays), ...tables, notes: found.notes, visited: new Set() } });
}

async function loadMetabolites() {
  const { scan, organ } = state, metabolites = unpackEach(await get("metabolites", { name: scan.name, organ }));
  if (scan !== state.scan || organ !== state.organ) return;
  const shown = $("layer").value;
  $("layer").replaceChildren($("layer").options[0], ...[...metabolites.keys()].map((name) => new Option(name)));
  $("layer").value = metabolites.has(shown) ? shown : "";
  update({ metabolites });
}

/** Go to the readable voxel without a class whose likeliest class is least likely. */
export async function jumpToLeastSure() {
  if (!state.study) throw new Error("There is no study yet. Label some scans, then train.");
  if (!state.maps) await loadMaps();
  if (!state.maps) return;
  const { classes, trust, visited } = state.maps, [, ny, nz] = state.scan.grid;
  const voxelOf = (index) => [Math.floor(index / nz / ny), Math.floor(index / nz) % ny, index % nz];
  const sureness = (index) => Math.max(...[...classes.values()].map((shares) => shares[index]));
  const open = [...trust.keys()].filter((index) => trust[index] >= 0.5 && !visited.has(index) && !labelAt(voxelOf(index))[1]);
  if (!open.length) return show("status", "No readable voxel without a class is left in this scan.");
  const index = open.reduce((a, b) => (sureness(b) < sureness(a) ? b : a)), [x, y, z] = voxelOf(index);
  visited.add(index);
  if (z !== state.slice.z) await openSlice(z);
  choose([x, y]);
}

function answer() {
  const { maps, metabolites } = state, index = indexOf(...state.voxel), layer = $("layer").value;
  const amplitude = metabolites?.has(layer) ? [`${layer} ${metabolites.get(layer)[index].toPrecision(3)}`] : [];
  if (!maps) return state.study ? amplitude : ["There is no study yet: label some scans, then train", ...amplitude];
  if (maps.unfamiliar[index] && !maps.trust[index]) return ["Unlike anything in the training data, so it gets no probability"];
  const shares = maps.tumor && maps.classes.size === 2 ? [] : [...maps.classes];
  return [
    ...(maps.tumor ? [`Tumor probability ${percent(maps.tumor[index])}`] : []),
    ...shares.map(([name, values]) => `${name} ${percent(values[index])}`),
    ...(maps.quality ? [`good quality ${percent(maps.quality[index])}`] : []),
    ...(maps.unfamiliar[index] ? ["unlike the training data"] : []),
    ...(maps.trust[index] < 0.5 ? ["too poor to rely on"] : []),
    ...amplitude,
  ];
}

function drawPanel() {
  const layer = $("layer").value, scale = element("span", { className: "scale" });
  const stops = layer ? METABOLITE_COLORS.map((color) => `rgb(${color})`) : SCALES[palette()];
  const [low, high] = layer ? ["none", "much"] : ["healthy", "tumor"];
  scale.style.background = `linear-gradient(to right, ${stops})`;
  $("answer").textContent = answer().join(" · ");
  $("legend").replaceChildren(low, scale, `${high}. Faded: poor quality. ×: unlike the training data.`);
  for (const button of $("exports").children) button.disabled = !state.maps;
}

async function download(file) {
  const { name } = state.scan, content = await (await request("export", { name, file, palette: palette() })).blob();
  element("a", { href: URL.createObjectURL(content), download: `${name}_${file}` }).click();
}

$("exports").append("Export ", ...Object.entries(EXPORTS).map(([file, words]) =>
  element("button", { onclick: () => attempt(() => download(file)) }, words)));

onUpdate((changes) => {
  const reading = state.view === "read";
  show("notes", [...new Set([...(state.scan?.notes ?? []), ...((reading && state.maps?.notes) || [])])].join(" "));
  if (!reading || !state.slice) return;
  drawPanel();
  if (!["view", "scan", "study", "organ"].some((key) => key in changes)) return;
  attempt(async () => {
    if (state.study && !state.maps) await loadMaps();
    if (state.quantifies && state.scan && !state.metabolites) await loadMetabolites();
  });
});
