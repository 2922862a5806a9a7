// The map that Read shows. The same query gives its picture and its exports.

import { CLASS, labelAt, shownLabels } from "./labels.js";
import { openedScan, scanQuery } from "./place.js";
import { picture, unpack } from "./server.js";
import { complain, look, state, update } from "./state.js";

export const STUDY_LAYER = "Study's map";

function layerQuery(title) {
  const query = { ...scanQuery(), title };
  if (title !== STUDY_LAYER) return query;
  return { ...query, study: state.shared.training.study, palette: state.view.palette, anyway: state.mappedAnyway.includes(query.name) };
}

const decode = (found) =>
  ({ ...found, colors: unpack(found.colors, Uint8Array), crosses: unpack(found.crosses, Uint8Array), sureness: unpack(found.sureness) });
const layerPicture = (title) => picture("layer", layerQuery(title), decode);

/** The chosen map's title, query and picture. If the study refuses the scan, the next map stands in. */
export function shownLayer(scan) {
  const titles = [...(state.shared.training.study ? [STUDY_LAYER] : []), ...scan.layers];
  const wanted = titles.includes(state.view.layer) ? state.view.layer : titles[0];
  const refusal = wanted === STUDY_LAYER ? layerPicture(wanted).error : null, title = refusal ? titles[1] : wanted;
  if (!title) return { titles, refusal, error: new Error("There is no map of this scan without a study that takes it.") };
  return { titles, title, refusal, query: layerQuery(title), ...layerPicture(title) };
}

const visited = new WeakMap();

/** Go to the readable voxel without a class whose likeliest class is least likely. */
export async function jumpToLeastSure() {
  if (!state.shared.training.study) return update({ message: "This needs a study. Label some scans, then train" });
  const { name, grid: [, ny, nz] } = openedScan(), found = layerPicture(STUDY_LAYER), { view } = state;
  await found.loaded;
  if (view !== state.view) return; // the user has moved on
  if (found.error) return complain(found.error);
  const { sureness } = found.value, labels = shownLabels(name), seen = visited.get(found) ?? new Set();
  const voxelOf = (index) => [Math.floor(index / nz / ny), Math.floor(index / nz) % ny, index % nz];
  const open = [...sureness.keys()].filter((index) => sureness[index] >= 0 && !seen.has(index) && !labelAt(labels, voxelOf(index))[CLASS]);
  if (!open.length) return update({ message: "No readable voxel without a class is left in this scan" });
  const index = open.reduce((a, b) => (sureness[b] < sureness[a] ? b : a));
  visited.set(found, seen.add(index));
  look({ voxel: voxelOf(index), anchor: null });
}
