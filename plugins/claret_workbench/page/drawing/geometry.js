// From voxel coordinates to a canvas. A voxel's center has whole coordinates.

import { chosenBox, state, update } from "./state.js";

function voxelToPixel() {
  const [[a, c, e], [b, d, f]] = state.slice.toVoxel;
  return new DOMMatrix([a, b, c, d, e, f]).inverse();
}

/** The anatomy's pixels on a canvas, and the voxels over them, as oblique as they are. */
export function anatomyGeometry({ clientWidth: width, clientHeight: height }) {
  const [columns, rows] = state.slice.size, scale = Math.min(width / columns, height / rows);
  const picture = new DOMMatrix([scale, 0, 0, scale, (width - scale * columns) / 2, (height - scale * rows) / 2]);
  return { picture, voxels: picture.translate(0.5, 0.5).multiply(voxelToPixel()) };
}

/** The quarter turn or mirroring nearest to how the grid lies on the anatomy. */
export function upright() {
  const { a, b, c, d } = voxelToPixel(), { sign, abs } = Math;
  return new DOMMatrix(abs(a * d) >= abs(b * c) ? [sign(a), 0, 0, sign(d), 0, 0] : [0, sign(b), sign(c), 0, 0, 0]);
}

export function mosaicGeometry({ clientWidth: width, clientHeight: height }) {
  const [nx, ny] = state.scan.grid, turn = upright(), [columns, rows] = turn.a ? [nx, ny] : [ny, nx];
  const cell = [(width - 4) / columns, (height - 4) / rows];
  const centered = new DOMMatrix([cell[0], 0, 0, cell[1], width / 2, height / 2]);
  return { cell, voxels: centered.multiply(turn).translate((1 - nx) / 2, (1 - ny) / 2) };
}

export function boxPath(voxels, low, high = low) {
  const box = new Path2D(), placed = new Path2D();
  box.rect(low[0] - 0.5, low[1] - 0.5, high[0] - low[0] + 1, high[1] - low[1] + 1);
  placed.addPath(box, voxels);
  return placed;
}

export function gridPath(voxels) {
  const [nx, ny] = state.scan.grid, lines = new Path2D();
  for (let x = 0; x < nx; x++) lines.addPath(boxPath(voxels, [x, 0], [x, ny - 1]));
  for (let y = 0; y < ny; y++) lines.addPath(boxPath(voxels, [0, y], [nx - 1, y]));
  return lines;
}

export function drawChoice(context, voxels) {
  const { low, high } = chosenBox();
  Object.assign(context, { strokeStyle: "#4fc3ff", lineWidth: 2 });
  context.stroke(boxPath(voxels, low, high));
  context.stroke(boxPath(voxels, state.voxel));
}

export function choose(place, extend) {
  const voxel = place.map((index, n) => Math.min(Math.max(Math.round(index), 0), state.scan.grid[n] - 1));
  update(extend ? { voxel } : { voxel, anchor: voxel });
}

/** Let clicks and drags on a canvas choose voxels. */
export function makeChoosable(canvas, geometry) {
  const placeOf = (event) => {
    const box = canvas.getBoundingClientRect();
    const point = { x: event.clientX - box.left, y: event.clientY - box.top };
    const { x, y } = geometry(canvas).voxels.inverse().transformPoint(point);
    return [x, y];
  };
  canvas.onpointerdown = (event) => {
    if (!state.slice) return;
    document.activeElement.blur(); // saves a note on the voxel that it was typed for
    const place = placeOf(event);
    if (place.some((index, n) => index < -0.5 || index >= state.scan.grid[n] - 0.5)) return;
    canvas.setPointerCapture(event.pointerId);
    choose(place, event.shiftKey);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && choose(placeOf(event), true);
}
