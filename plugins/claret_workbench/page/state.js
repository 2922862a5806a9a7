// What the page knows. Every change goes through `update`, which redraws.

import { show } from "./dom.js";

export const state = {
  view: "label",
  organ: "brain",
  scans: [],
  scan: null, // name, grid, ppm, notes
  slice: null, // z, geometry, anatomy and spectra
  labels: new Map(), // by "x,y,z": [quality, class, note]
  voxel: [0, 0],
  anchor: [0, 0], // the chosen rectangle's other corner
  study: null, // changes with the study file
  maps: null,
  metabolites: null,
};

const listeners = [];
export const onUpdate = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

/** Run an action, and show its failure to the user. */
export async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    show("status", "");
    show("problem", error.message);
  }
}

export const labelAt = (voxel) => state.labels.get(String(voxel)) ?? ["", "", ""];
export const labelMap = (rows) => new Map(rows.map(([voxel, label]) => [String(voxel), label]));

/** A voxel's place in the arrays of a whole scan. */
export const indexOf = (x, y, z = state.slice.z) => (x * state.scan.grid[1] + y) * state.scan.grid[2] + z;

export function* voxelsOfSlice() {
  for (let x = 0; x < state.scan.grid[0]; x++) for (let y = 0; y < state.scan.grid[1]; y++) yield [x, y];
}

export function chosenBox() {
  const [low, high] = [Math.min, Math.max].map((pick) => [0, 1].map((n) => pick(state.voxel[n], state.anchor[n])));
  return { low, high };
}

export function chosenVoxels() {
  const { low, high } = chosenBox();
  return [...voxelsOfSlice()]
    .filter((voxel) => voxel.every((index, n) => low[n] <= index && index <= high[n]))
    .map((voxel) => [...voxel, state.slice.z]);
}

export function spectrumAt(x, y) {
  const points = state.scan.ppm.length, row = x * state.scan.grid[1] + y;
  return state.slice.spectra.subarray(row * points, (row + 1) * points);
}
