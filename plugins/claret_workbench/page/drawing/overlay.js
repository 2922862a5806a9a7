// What is drawn in each voxel: its label, or a map's color.

import { labelAt } from "../model/labels.js";
import { indexOf, voxelsIn } from "../model/place.js";
import { settings } from "../model/state.js";
import { boxPath } from "./geometry.js";

const CLASS_COLORS = new Map([["", "#d0d5db"], ["healthy", "#22c55e"], ["undecided", "#facc15"], ["tumor", "#f43f3f"]]);
const OTHER_COLORS = ["#c084fc", "#38bdf8", "#fb923c", "#f9a8d4", "#5eead4"];
export const LEAST_LEGIBLE = 7; // pixels; smaller voxels are filled, and get no grid lines
export const QUALITY_MARKS = new Map([["good", "+"], ["poor", "∗"], ["not evaluable", "•"], ["", "▪"]]);

export function classColor(name) {
  const place = settings().classes.findIndex((known) => known.toLowerCase() === name.toLowerCase());
  return CLASS_COLORS.get(name) ?? OTHER_COLORS[Math.max(place, 0) % OTHER_COLORS.length];
}

/** Everything that the overlay depends on. */
export const overlayInputs = ({ slice, labels, layer, view }) => [slice, labels, layer, view.opacity];

/** `size` is a marker's, and `shift` moves it from the voxel's center, both in pixels. */
export function drawOverlay(context, { scan, labels, layer, view }, box, voxels, size, shift = [0, 0]) {
  const mark = (x, y, text, color) => {
    const at = voxels.transformPoint({ x, y });
    context.fillStyle = color;
    context.fillText(text, at.x + shift[0], at.y + shift[1]);
  };
  context.font = `bold ${size}px system-ui, sans-serif`;
  for (const [x, y] of voxelsIn(box)) {
    const voxel = [x, y, scan.voxel[2]], index = indexOf(scan, voxel);
    if (layer) {
      const [red, green, blue, alpha] = layer.colors.subarray(4 * index, 4 * index + 4);
      context.fillStyle = `rgb(${red} ${green} ${blue} / ${(alpha / 255) * view.opacity})`;
      context.fill(boxPath(voxels, voxel));
      if (layer.crosses?.[index]) mark(x, y, "×", "#ff66ff");
    } else if (labels) {
      const [quality, name, note] = labelAt(labels, voxel);
      if (!(quality || name || note)) continue;
      if (size < LEAST_LEGIBLE) Object.assign(context, { fillStyle: `${classColor(name)}b0` }).fill(boxPath(voxels, voxel));
      else mark(x, y, QUALITY_MARKS.get(quality) + (note ? "′" : ""), classColor(name));
    }
  }
}
