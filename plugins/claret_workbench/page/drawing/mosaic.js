// All spectra of the slice, each in its place.

import { $, layer, surface } from "./dom.js";
import { drawChoice, gridPath, makeChoosable, mosaicGeometry } from "./geometry.js";
import { drawOverlay, overlayInputs } from "./overlay.js";
import { spectrumAt, state, voxelsOfSlice } from "./state.js";

const canvas = $("mosaic");
makeChoosable(canvas, mosaicGeometry);

/** One scale for the slice, but no spectrum leaves its cell. */
const spectra = layer(canvas, (context) => {
  const { cell: [width, height], voxels } = mosaicGeometry(canvas), { peaks } = state.slice;
  const usual = peaks.slice().sort()[Math.floor(0.8 * (peaks.length - 1))] || 1;
  const columns = Math.min(Math.ceil(width), state.scan.ppm.length);
  Object.assign(context, { strokeStyle: "#2a3038", lineWidth: 1 });
  context.stroke(gridPath(voxels));
  context.strokeStyle = "#dfe3e8";
  for (const [x, y] of voxelsOfSlice()) {
    const values = spectrumAt(x, y), center = voxels.transformPoint({ x, y }), step = values.length / columns;
    const scale = (0.8 * height * Math.min(peaks[x * state.scan.grid[1] + y] / usual, 1)) / 65535;
    context.beginPath();
    for (let column = 0, n = 0; column < columns; column++) {
      let highest = 0;
      while (n < (column + 1) * step && n < values.length) highest = Math.max(highest, values[n++]);
      context.lineTo(center.x + 0.94 * width * ((column + 0.5) / columns - 0.5), center.y + 0.44 * height - scale * highest);
    }
    context.stroke();
  }
});

const overlay = layer(canvas, (context) => {
  const { cell: [width, height], voxels } = mosaicGeometry(canvas);
  context.globalAlpha = state.view === "read" ? 0.6 : 1;
  drawOverlay(context, voxels, Math.min(Math.max(0.55 * Math.min(width, height), 11), 26), [0.28 * width, -0.24 * height]);
});

export function drawMosaic() {
  const { context } = surface(canvas);
  if (!state.slice) return;
  overlay(context, ...overlayInputs());
  spectra(context, state.slice);
  drawChoice(context, mosaicGeometry(canvas).voxels);
}
