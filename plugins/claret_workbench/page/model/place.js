// Where the user is: the scan, the slice, the chosen voxels, and the part of the grid in view.

import { picture, refresh, unpack } from "./server.js";
import { look, settings, state } from "./state.js";

const FIRST_SPAN = 16, LEAST_SPAN = 3, ZOOM_STEP = 1.5; // more than 16 across are too small to read
const SLICES_AHEAD = 12;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const listedScan = () => state.shared?.scans.find((scan) => scan.name === state.view.scan);

export function scanQuery() {
  const { name, version } = listedScan();
  return { name, version, organ: settings().organ };
}

/** The chosen scan's `{ value }` or `{ error }`. */
export function scanPicture() {
  if (!state.shared || !state.view.scan) return {};
  const problem = listedScan() ? listedScan().problem : `${state.view.scan} is no longer in the folder.`;
  return problem ? { error: new Error(problem) } : picture("scan", scanQuery());
}

/** The scan with the place in it, or null until it and its labels have come. */
export function openedScan() {
  const { value: scan } = scanPicture(), { view } = state;
  if (!scan || !state.labels.has(view.scan)) return null;
  const { grid, filled: { low, high } } = scan, inGrid = (place) => place.map((index, n) => clamp(index, 0, grid[n] - 1));
  const middle = [...[0, 1].map((n) => Math.ceil((low[n] + high[n]) / 2)), Math.floor(grid[2] / 2)];
  const voxel = inGrid(view.voxel ?? middle), anchor = inGrid(view.anchor ?? voxel);
  const span = view.span ?? Math.min(Math.max(high[0] - low[0], high[1] - low[1]) + 1, FIRST_SPAN);
  const sizes = [0, 1].map((n) => Math.min(span, grid[n]));
  const corner = sizes.map((size, n) => {
    const filledEnds = [low[n], high[n] - size + 1], centered = voxel[n] - Math.floor(size / 2);
    const wanted = view.corner?.[n] ?? clamp(centered, Math.min(...filledEnds), Math.max(...filledEnds));
    const following = clamp(wanted, voxel[n] - size + 1, voxel[n]);
    return clamp(following, 0, grid[n] - size);
  });
  const [lowest, highest] = [Math.min, Math.max].map((pick) => [0, 1].map((n) => pick(voxel[n], anchor[n])));
  const inView = { low: corner, high: corner.map((index, n) => index + sizes[n] - 1) };
  return { ...scan, name: view.scan, voxel, anchor, span, inView, chosen: { low: lowest, high: highest } };
}

function decodeSlice(found) {
  const [gray, heights] = [unpack(found.gray), unpack(found.heights)];
  return { ...found, gray, heights, excited: unpack(found.excited, Uint8Array), spectra: unpack(found.spectra, Int16Array) };
}

/** The chosen slice's `{ value }` or `{ error }`. The nearest others are then fetched, one by one. */
export function slicePicture({ voxel: [, , z], grid }) {
  const at = (index) => picture("slice", { ...scanQuery(), z: index }, decodeSlice);
  const nearest = [...Array(grid[2]).keys()].sort((a, b) => Math.abs(a - z) - Math.abs(b - z));
  nearest.slice(0, SLICES_AHEAD).every((index) => at(index).value);
  return at(z);
}

export function openScan(name, more = {}) {
  const fresh = name === state.view.scan ? {} : { voxel: null, anchor: null, span: null, corner: null };
  look({ scan: name, ...fresh, ...more });
  refresh();
}

/** Choose the voxel nearest to [x, y], or extend the rectangle to it. */
export function choose(place, extend) {
  const scan = openedScan();
  const voxel = [...place.map((index, n) => clamp(Math.round(index), 0, scan.grid[n] - 1)), scan.voxel[2]];
  look({ voxel, anchor: extend ? scan.anchor : voxel, corner: scan.inView.low });
}

export function chooseSlice(z) {
  const scan = openedScan(), voxel = scan.voxel.with(2, clamp(z, 0, scan.grid[2] - 1));
  look({ voxel, anchor: voxel, corner: scan.inView.low });
}

export function zoomBy(steps) {
  const { span, grid } = openedScan(), widest = Math.max(grid[0], grid[1]);
  look({ span: clamp(Math.round(span / ZOOM_STEP ** steps), Math.min(LEAST_SPAN, widest), widest), corner: null });
}

export function* voxelsIn({ low, high }) {
  for (let x = low[0]; x <= high[0]; x++) for (let y = low[1]; y <= high[1]; y++) yield [x, y];
}

export const wholeSlice = ({ grid }) => ({ low: [0, 0], high: [grid[0] - 1, grid[1] - 1] });

/** A voxel's place in the arrays of a whole scan. */
export const indexOf = ({ grid }, [x, y, z]) => (x * grid[1] + y) * grid[2] + z;

export function spectrumAt({ ppm, grid }, slice, [x, y]) {
  const row = x * grid[1] + y;
  return slice.spectra.subarray(row * ppm.length, (row + 1) * ppm.length);
}

export function placeInWords(voxels, first = voxels[0]) {
  return `${first.join(", ")}${voxels.length > 1 ? ` and ${voxels.length - 1} more` : ""}`;
}

export const chosenVoxels = (scan) => [...voxelsIn(scan.chosen)].map((voxel) => [...voxel, scan.voxel[2]]);
