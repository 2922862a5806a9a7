// The chosen spectrum, on a ppm axis with the metabolites marked.

import { $, surface } from "./dom.js";
import { spectrumAt, state } from "./state.js";

const METABOLITES_PPM = {
  brain: { mI: 3.56, Cho: 3.21, Cr: 3.03, NAA: 2.01, "Lac, Lip": 1.31, Lip: 0.9 },
  prostate: { Cho: 3.21, Cr: 3.03, Cit: 2.6, Lip: 1.3 },
};

export function drawSpectrum() {
  const { context, width, height } = surface($("spectrum"));
  if (!state.slice) return;
  const { ppm, protocol } = state.scan, [high, low] = [ppm[0], ppm.at(-1)], [top, bottom] = [28, height - 26];
  const across = (shift) => 12 + ((width - 24) * (high - shift)) / (high - low);
  const line = (x, from, to) => context.fillRect(Math.round(x), from, 1, to - from);

  const marks = protocol.startsWith("1H") ? METABOLITES_PPM[state.organ] : null;
  for (const [name, shift] of Object.entries(marks ?? {})) {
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
  Object.assign(context, { strokeStyle: "white", lineWidth: 1.3 });
  spectrumAt(...state.voxel).forEach((value, n) => context.lineTo(across(ppm[n]), bottom - ((bottom - top) * value) / 65535));
  context.stroke();
}
