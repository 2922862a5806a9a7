// The anatomical image with the voxel grid.

import { $, layer, surface } from "./dom.js";
import { anatomyGeometry, drawChoice, gridPath, makeChoosable } from "./geometry.js";
import { drawOverlay, overlayInputs } from "./overlay.js";
import { state } from "./state.js";

const canvas = $("anatomy");
makeChoosable(canvas, anatomyGeometry);

function windowed() {
  const { gray, size } = state.slice, image = new ImageData(...size);
  const width = $("window").valueAsNumber, low = $("level").valueAsNumber - width / 2;
  for (let n = 0; n < gray.length; n++) {
    image.data[4 * n] = image.data[4 * n + 1] = image.data[4 * n + 2] = (255 * (gray[n] - low)) / width;
    image.data[4 * n + 3] = 255;
  }
  const picture = new OffscreenCanvas(...size);
  picture.getContext("2d").putImageData(image, 0, 0);
  return picture;
}

const background = layer(canvas, (context) => {
  const { picture, voxels } = anatomyGeometry(canvas), [columns, rows] = state.slice.size;
  if (state.slice.gray) context.drawImage(windowed(), picture.e, picture.f, picture.a * columns, picture.d * rows);
  Object.assign(context, { strokeStyle: "#8fa3b855", lineWidth: 0.6 });
  context.stroke(gridPath(voxels));
  drawOverlay(context, voxels, Math.min(0.7 * Math.hypot(voxels.a, voxels.b), 22));
});

export function drawAnatomy() {
  const { context, width, height } = surface(canvas);
  if (!state.slice) return;
  background(context, ...overlayInputs(), $("level").value, $("window").value);
  drawChoice(context, anatomyGeometry(canvas).voxels);
  const places = [[12, height / 2], [width - 12, height / 2], [width / 2, 12], [width / 2, height - 12]];
  context.fillStyle = "white";
  [...state.slice.sides].forEach((letter, n) => context.fillText(letter, ...places[n]));
}
