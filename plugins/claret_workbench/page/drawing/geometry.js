// From voxel coordinates to a canvas. A voxel's center has whole coordinates.

function voxelToPixel({ toVoxel: [[a, c, e], [b, d, f]] }) {
  return new DOMMatrix([a, b, c, d, e, f]).inverse();
}

/** The anatomy's pixels on a canvas, and the voxels over them, as oblique as they are.
 * Without an anatomy, the voxels that have a signal fill the canvas. */
export function anatomyGeometry({ clientWidth: width, clientHeight: height }, { scan, slice }) {
  const placed = new DOMMatrix().translate(0.5, 0.5).multiply(voxelToPixel(slice)), { low, high } = scan.filled;
  const corners = slice.gray
    ? [{ x: 0, y: 0 }, { x: slice.size[0], y: slice.size[1] }]
    : [low[0] - 2, high[0] + 2].flatMap((x) => [low[1] - 2, high[1] + 2].map((y) => placed.transformPoint({ x, y })));
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => [Math.min, Math.max].map((pick) => pick(...corners.map((at) => at[axis]))));
  const scale = Math.min(width / (right - left), height / (bottom - top));
  const picture = new DOMMatrix([scale, 0, 0, scale, (width - scale * (left + right)) / 2, (height - scale * (top + bottom)) / 2]);
  return { picture, voxels: picture.multiply(placed) };
}

/** The quarter turn or mirroring nearest to how the grid lies on the anatomy. */
export function upright(scan) {
  const { a, b, c, d } = voxelToPixel(scan), { sign, abs } = Math;
  return new DOMMatrix(abs(a * d) >= abs(b * c) ? [sign(a), 0, 0, sign(d), 0, 0] : [0, sign(b), sign(c), 0, 0, 0]);
}

export function mosaicGeometry({ clientWidth: width, clientHeight: height }, { scan }) {
  const { low, high } = scan.inView, [nx, ny] = [0, 1].map((n) => high[n] - low[n] + 1);
  const turn = upright(scan), [columns, rows] = turn.a ? [nx, ny] : [ny, nx];
  const cell = [(width - 4) / columns, (height - 4) / rows];
  const centered = new DOMMatrix([cell[0], 0, 0, cell[1], width / 2, height / 2]);
  return { cell, voxels: centered.multiply(turn).translate(-(low[0] + high[0]) / 2, -(low[1] + high[1]) / 2) };
}

export function boxPath(voxels, low, high = low) {
  const box = new Path2D(), placed = new Path2D();
  box.rect(low[0] - 0.5, low[1] - 0.5, high[0] - low[0] + 1, high[1] - low[1] + 1);
  placed.addPath(box, voxels);
  return placed;
}

export function gridPath(voxels, { low, high }) {
  const lines = new Path2D();
  for (let x = low[0]; x <= high[0]; x++) lines.addPath(boxPath(voxels, [x, low[1]], [x, high[1]]));
  for (let y = low[1]; y <= high[1]; y++) lines.addPath(boxPath(voxels, [low[0], y], [high[0], y]));
  return lines;
}

export function drawChoice(context, voxels, { chosen, voxel }) {
  Object.assign(context, { strokeStyle: "#4fc3ff", lineWidth: 2 });
  context.stroke(boxPath(voxels, chosen.low, chosen.high));
  context.stroke(boxPath(voxels, voxel));
}
