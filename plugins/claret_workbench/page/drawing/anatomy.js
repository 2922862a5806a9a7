// The anatomical image with the voxel grid.

import { wholeSlice } from "../model/place.js";
import { anatomyGeometry, boxPath, drawChoice, gridPath } from "./geometry.js";
import { LEAST_LEGIBLE, drawOverlay, overlayInputs } from "./overlay.js";
import { cachedPart } from "./surface.js";

const background = cachedPart();

function windowed({ gray, size }, { level, width }) {
  const image = new ImageData(...size), low = level - width / 2;
  for (let n = 0; n < gray.length; n++) {
    image.data[4 * n] = image.data[4 * n + 1] = image.data[4 * n + 2] = (255 * (gray[n] - low)) / width;
    image.data[4 * n + 3] = 255;
  }
  const picture = new OffscreenCanvas(...size);
  picture.getContext("2d").putImageData(image, 0, 0);
  return picture;
}

export function drawAnatomy(context, scene) {
  const { scan, slice, view } = scene, { clientWidth: width, clientHeight: height } = context.canvas;
  const { picture, voxels } = anatomyGeometry(context.canvas, scene);
  background(context, [...overlayInputs(scene), view.level, view.width], (part) => {
    if (slice.gray) part.drawImage(windowed(slice, view), picture.e, picture.f, picture.a * slice.size[0], picture.d * slice.size[1]);
    const size = Math.min(0.9 * Math.hypot(voxels.a, voxels.b), 22), { filled } = scan;
    const lines = size < LEAST_LEGIBLE ? boxPath(voxels, filled.low, filled.high) : gridPath(voxels, filled);
    Object.assign(part, { strokeStyle: "#8fa3b855", lineWidth: 0.6 }).stroke(lines);
    drawOverlay(part, scene, wholeSlice(scan), voxels, size);
  });
  if (scan.span < Math.max(scan.grid[0], scan.grid[1])) {
    Object.assign(context, { strokeStyle: "#ffffffb0", lineWidth: 1 }).stroke(boxPath(voxels, scan.inView.low, scan.inView.high));
  }
  drawChoice(context, voxels, scan);
  const places = [[12, height / 2], [width - 12, height / 2], [width / 2, 12], [width / 2, height - 12]];
  context.fillStyle = "white";
  [...slice.sides].forEach((letter, n) => context.fillText(letter, ...places[n]));
}
