// What is drawn in each voxel: the labels, or a map.

import { $ } from "./dom.js";
import { boxPath } from "./geometry.js";
import { indexOf, labelAt, state, voxelsOfSlice } from "./state.js";

const CLASS_COLORS = new Map([["", "#d0d5db"], ["healthy", "#22c55e"], ["undecided", "#facc15"], ["tumor", "#f43f3f"]]);
const OTHER_COLORS = ["#c084fc", "#38bdf8", "#fb923c", "#f9a8d4", "#5eead4"];
export const QUALITY_MARKS = new Map([["good", "+"], ["poor", "∗"], ["not evaluable", "•"], ["", "▫"]]);
export const METABOLITE_COLORS = [[40, 10, 90], [200, 60, 90], [252, 240, 140]];

export const otherClasses = () =>
  [...new Set(state.scans.flatMap((scan) => scan.classes ?? []))].filter((name) => !CLASS_COLORS.has(name)).sort();

export const classColor = (name) =>
  CLASS_COLORS.get(name) ?? OTHER_COLORS[Math.max(otherClasses().indexOf(name), 0) % OTHER_COLORS.length];

export const palette = () => ($("colorblind").checked ? "colorblind" : "traffic");

/** Everything that the overlay depends on. */
export const overlayInputs = () =>
  [state.view, state.slice, state.labels, state.maps, state.metabolites, $("layer").value, $("opacity").value, palette()];

/** `size` is a marker's, and `shift` moves it from the voxel's center, both in pixels. */
export function drawOverlay(context, voxels, size, shift = [0, 0]) {
  const mark = (x, y, text, color) => {
    const at = voxels.transformPoint({ x, y });
    context.fillStyle = color;
    context.fillText(text, at.x + shift[0], at.y + shift[1]);
  };
  context.font = `bold ${size}px system-ui, sans-serif`;
  const colorAt = state.view === "read" && mapColors();
  for (const [x, y] of voxelsOfSlice()) {
    const [quality, name, note] = labelAt([x, y, state.slice.z]);
    if (colorAt) {
      const [red, green, blue, alpha] = colorAt(indexOf(x, y));
      context.fillStyle = `rgb(${red} ${green} ${blue} / ${(alpha / 255) * $("opacity").value})`;
      context.fill(boxPath(voxels, [x, y]));
      if (state.maps?.unfamiliar[indexOf(x, y)]) mark(x, y, "×", "#ff66ff");
    } else if (state.view === "label" && (quality || name || note)) {
      mark(x, y, QUALITY_MARKS.get(quality) + (note ? "′" : ""), classColor(name));
    }
  }
}

function mapColors() {
  const amplitudes = state.metabolites?.get($("layer").value);
  if (!amplitudes) {
    const colors = state.maps?.colors.get(palette());
    return colors && ((index) => colors.subarray(4 * index, 4 * index + 4));
  }
  const sorted = amplitudes.filter(Number.isFinite).sort(), top = sorted[Math.floor(0.98 * (sorted.length - 1))] || 1;
  return (index) => {
    const place = 2 * Math.min(Math.max(amplitudes[index] / top || 0, 0), 0.999), stop = Math.floor(place);
    const [from, to] = METABOLITE_COLORS.slice(stop);
    const trust = state.maps?.trust[index] ?? 1;
    return [...from.map((value, n) => value + (to[n] - value) * (place - stop)), 200 * trust];
  };
}
