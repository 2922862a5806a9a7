// The chosen spectrum, on a ppm axis with the metabolites marked.

import { spectrumAt } from "../model/place.js";

export function drawSpectrum(context, { scan, slice }) {
  const { clientWidth: width, clientHeight: height } = context.canvas, values = spectrumAt(scan, slice, scan.voxel);
  const { ppm } = scan, [high, low] = [ppm[0], ppm.at(-1)], [top, bottom] = [28, height - 26];
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), 0));
  const across = (shift) => 12 + ((width - 24) * (high - shift)) / (high - low);
  const down = (value) => bottom - 4 - ((bottom - 4 - top) * (value - least)) / (most - least);
  const line = (x, from, to) => context.fillRect(Math.round(x), from, 1, to - from);

  for (const [name, shift] of Object.entries(scan.peaks)) {
    context.fillStyle = "#3a4552";
    line(across(shift), top - 6, bottom);
    context.fillStyle = "#8fd3ff";
    context.fillText(name, across(shift), 13);
  }
  context.fillStyle = "#9aa3ad";
  context.fillRect(12, bottom, width - 24, 1);
  const step = 5 * 10 ** Math.round(Math.log10((high - low) / 40));
  for (let n = Math.ceil(low / step + 0.4); n * step < high; n++) {
    line(across(n * step), bottom, bottom + 4);
    context.fillText(+(n * step).toFixed(2), across(n * step), bottom + 15);
  }
  context.fillText("ppm", width - 22, bottom + 15);
  if (least === most) return context.fillText("No signal in this voxel", width / 2, height / 2);
  values.forEach((value, n) => context.lineTo(across(ppm[n]), down(value)));
  Object.assign(context, { strokeStyle: "white", lineWidth: 1.3 }).stroke();
}
