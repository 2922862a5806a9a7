// The spectra of the part of the slice that is in view, each in its place.

import { spectrumAt, voxelsIn } from "../model/place.js";
import { drawChoice, gridPath, mosaicGeometry } from "./geometry.js";
import { drawOverlay, overlayInputs } from "./overlay.js";
import { cachedPart } from "./surface.js";

const [overlay, spectra] = [cachedPart(), cachedPart()];
const USUAL_QUANTILE = 0.8, BASELINE = 0.3; // in cells below the center, with room for inverted lactate

/** One scale for the slice, but a spectrum that would leave its cell is shrunk. */
function drawSpectra(context, { scan, slice }, { cell: [width, height], voxels }) {
  const heights = slice.heights.filter((value, row) => value > 0 && slice.excited[row]).sort();
  const usual = heights[Math.floor(USUAL_QUANTILE * (heights.length - 1))] || 1;
  const columns = Math.min(Math.ceil(2 * width), scan.ppm.length), step = scan.ppm.length / columns;
  Object.assign(context, { strokeStyle: "#2a3038", lineWidth: 1 }).stroke(gridPath(voxels, scan.inView));
  for (const [x, y] of voxelsIn(scan.inView)) {
    const row = x * scan.grid[1] + y, values = spectrumAt(scan, slice, [x, y]), center = voxels.transformPoint({ x, y });
    if (!slice.heights[row]) continue;
    const scale = (0.75 * height * Math.min(slice.heights[row] / usual, 1)) / 32767;
    context.beginPath();
    for (let column = 0, n = 0; column < columns; column++) {
      let extreme = 0;
      for (; n < (column + 1) * step && n < values.length; n++) if (Math.abs(values[n]) > Math.abs(extreme)) extreme = values[n];
      const down = Math.min(BASELINE * height - scale * extreme, height / 2);
      context.lineTo(center.x + 0.94 * width * ((column + 0.5) / columns - 0.5), center.y + down);
    }
    Object.assign(context, { strokeStyle: slice.excited[row] ? "#dfe3e8" : "#66707b" }).stroke();
  }
}

export function drawMosaic(context, scene) {
  const geometry = mosaicGeometry(context.canvas, scene), { cell: [width, height], voxels } = geometry;
  const { scan } = scene, inView = JSON.stringify(scan.inView);
  overlay(context, [...overlayInputs(scene), inView], (part) => {
    part.globalAlpha = scene.layer ? 0.6 : 1;
    drawOverlay(part, scene, scan.inView, voxels, Math.min(Math.max(0.6 * Math.min(width, height), 11), 26), [0.3 * width, -0.24 * height]);
  });
  spectra(context, [scene.slice, inView], (part) => drawSpectra(part, scene, geometry));
  drawChoice(context, voxels, scan);
}
