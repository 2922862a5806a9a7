// The trajectories and the tree, linked. Cells are numbered in order of time, so parents come first.
const [space, tree, slider, now, find, doubt, status, links, zoomIn, zoomOut] =
  ["space", "tree", "time", "now", "find", "doubt", "status", "links", "in", "out"]
    .map((name) => document.getElementById(`lineage-${name}`));
const SIDE = 1000, MARGIN = 30, AXIS = 90, TICK_GAP = 70, TAIL = 8, REACH = 25;
const ZOOM_STEP = 1.6, MOST_ZOOM = 200, LEAST_DRAG = 8;
const ANCESTOR = "#ffa630", PROGENY = "#56c4ff", DOUBT = "#ff4d5e", PLAIN = "#9aa5b1", FAINT = "#525c68";

const cells = data.parent.map((_, cell) => cell);
const children = cells.map(() => []);
const founder = [];
for (const cell of cells) {
  const parent = data.parent[cell];
  if (parent >= 0) children[parent].push(cell);
  founder[cell] = parent >= 0 ? founder[parent] : cell;
}
const doubtful = new Set(data.doubts), isDoubtful = (cell) => doubtful.has(cell);
const pictures = data.pictures.map((src) => Object.assign(new Image(), { src, onload: draw }));

// What a pane shows of its whole picture, which is SIDE wide and high.
class Viewport {
  scale = 1;
  shift = [0, 0];
  show = (point) => point.map((value, n) => value * this.scale + this.shift[n]);

  move(by) {
    this.shift = this.shift.map((value, n) => Math.min(Math.max(value + by[n], SIDE * (1 - this.scale)), 0));
  }

  // The point of the canvas stays where it is.
  zoom(factor, point) {
    const before = this.scale;
    this.scale = Math.min(Math.max(before * factor, 1), MOST_ZOOM);
    this.move(point.map((value, n) => (value - this.shift[n]) * (1 - this.scale / before)));
  }

  center = (point) => this.move(point.map((value) => SIDE / 2 - value));
}

const spaceView = new Viewport(), treeView = new Viewport(), fit = SIDE / Math.max(...data.size);
const toCanvas = (y, x) =>
  spaceView.show([(SIDE - data.size[1] * fit) / 2 + x * fit, (SIDE - data.size[0] * fit) / 2 + y * fit]);
const inSpace = (cell) => toCanvas(data.y[cell], data.x[cell]);
const level = (frame) => 2 * MARGIN + (SIDE - 3 * MARGIN) * frame / Math.max(data.times.length - 1, 1);
const depth = (frame) => treeView.show([0, level(frame)])[1];
const inTree = (cell) => treeView.show([column.get(cell), level(data.frame[cell])]);
const panes = [[spaceView, inSpace], [treeView, inTree]];

let chosen = -1, ancestors = [], progeny = [], column = new Map();

// The cells below some roots, depth first.
function descend(roots) {
  const found = [], waiting = [...roots].reverse();
  while (waiting.length) {
    found.push(waiting.pop());
    waiting.push(...children[found.at(-1)]);
  }
  return found;
}

// Leaves stand side by side, and each other cell over the middle of its children.
function layOut(roots) {
  const members = descend(roots), leaves = members.filter((cell) => !children[cell].length);
  column = new Map(
    leaves.map((cell, n) => [cell, AXIS + (SIDE - AXIS - MARGIN) * (n + 0.5) / leaves.length]));
  for (const cell of members.reverse()) {
    const below = children[cell];
    if (below.length) column.set(cell, (column.get(below[0]) + column.get(below.at(-1))) / 2);
  }
}

function choose(cell) {
  chosen = cell;
  ancestors = [];
  for (let up = cell; up >= 0; up = data.parent[up]) ancestors.push(up);
  progeny = cell < 0 ? [] : descend(children[cell]);
  layOut(cell < 0 ? cells.filter((each) => data.parent[each] < 0) : [founder[cell]]);
  if (cell >= 0) {
    slider.value = data.frame[cell];
    for (const [view, at] of panes) view.center(at(cell));
  }
  data.listed.forEach((link, n) => (lines[n].ariaCurrent = cell >= 0 && link.cell === cell));
  status.textContent = cell < 0 ? "No cell is chosen." : describe(cell);
  draw();
}

function describe(cell) {
  const parent = data.parent[cell] < 0 ? "no parent" : `parent ${data.id[data.parent[cell]]}`;
  const sure = data.confidence === null ? "" : ` (confidence ${data.confidence[cell]})`;
  return `Cell ${data.id[cell]}: ${parent}${sure}; ` +
    `${ancestors.length - 1} detections before it and ${progeny.length} after.`;
}

function strokeLinks(pen, members, at, color, width) {
  pen.beginPath();
  for (const cell of members.filter((each) => data.parent[each] >= 0)) {
    const from = at(data.parent[cell]), to = at(cell);
    pen.moveTo(...from);
    if (at === inTree) pen.lineTo(to[0], from[1]);
    pen.lineTo(...to);
  }
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineCap: "round" }).stroke();
}

function fillDots(pen, members, at, color, radius) {
  pen.beginPath();
  for (const [x, y] of members.map(at)) {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  Object.assign(pen, { fillStyle: color }).fill();
}

function drawFamily(pen, at, isNow) {
  for (const [members, color] of [[progeny, PROGENY], [ancestors, ANCESTOR]]) {
    strokeLinks(pen, members, at, color, 3);
    fillDots(pen, members.filter(isNow), at, color, 8);
  }
  if (chosen >= 0) fillDots(pen, [chosen], at, ANCESTOR, 12);
}

function drawTimeAxis(pen) {
  Object.assign(pen, { fillStyle: "#14181d" }).fillRect(0, 0, AXIS - 8, SIDE);
  Object.assign(pen, { fillStyle: PLAIN, font: "24px system-ui, sans-serif", textAlign: "right", textBaseline: "middle" });
  pen.fillText("time", AXIS - 22, 20);
  pen.fillRect(AXIS - 10, 0, 2, SIDE);
  const least = TICK_GAP / (depth(1) - depth(0)), power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  for (let frame = 0; frame < data.times.length; frame += step) {
    if (depth(frame) < 1.5 * MARGIN) continue;
    pen.fillRect(AXIS - 18, depth(frame) - 1, 8, 2);
    pen.fillText(+data.times[frame].toPrecision(6), AXIS - 22, depth(frame), AXIS - 24);
  }
}

function draw() {
  const frame = Number(slider.value), isNow = (cell) => data.frame[cell] === frame;
  now.textContent = `t = ${data.times[frame]}`;

  let pen = space.getContext("2d");
  pen.clearRect(0, 0, SIDE, SIDE);
  if (pictures[frame]?.complete) {
    const [[left, top], [right, bottom]] = data.extent.map((corner) => toCanvas(...corner));
    pen.drawImage(pictures[frame], left, top, right - left, bottom - top);
  }
  const recent = cells.filter((cell) => data.frame[cell] <= frame && data.frame[cell] > frame - TAIL);
  const present = recent.filter(isNow);
  strokeLinks(pen, recent, inSpace, chosen < 0 ? "#3fbf9b" : FAINT, 1.5);
  fillDots(pen, present, inSpace, chosen < 0 ? "#8fe8cf" : PLAIN, 5);
  drawFamily(pen, inSpace, isNow);
  fillDots(pen, present.filter(isDoubtful), inSpace, DOUBT, 5);

  pen = tree.getContext("2d");
  pen.clearRect(0, 0, SIDE, SIDE);
  Object.assign(pen, { fillStyle: "#ffffff40" }).fillRect(0, depth(frame) - 2, SIDE, 4);
  const members = [...column.keys()];
  strokeLinks(pen, members, inTree, PLAIN, 1.2);
  drawFamily(pen, inTree, isNow);
  fillDots(pen, members.filter(isDoubtful), inTree, DOUBT, 4);
  drawTimeAxis(pen);
}

function chooseNearest(point, members, at) {
  let best = -1, least = REACH;
  for (const cell of members) {
    const [x, y] = at(cell), distance = Math.hypot(x - point[0], y - point[1]);
    if (distance < least) [best, least] = [cell, distance];
  }
  choose(best);
}

// A click chooses among the `members`, a drag moves the picture, and the wheel zooms.
function listen(canvas, view, at, members) {
  const pointOf = (event) => [event.offsetX, event.offsetY].map((value) => value * SIDE / canvas.clientWidth);
  let last, dragged;
  canvas.onpointerdown = (event) => {
    [last, dragged] = [pointOf(event), false];
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    const point = pointOf(event), by = point.map((value, n) => value - last[n]);
    if (!(dragged ||= Math.hypot(...by) > LEAST_DRAG)) return;
    view.move(by);
    last = point;
    draw();
  };
  canvas.onclick = (event) => dragged || chooseNearest(pointOf(event), members(), at);
  canvas.onwheel = (event) => {
    if (view.scale === 1 && event.deltaY >= 0) return; // the page scrolls on
    event.preventDefault();
    view.zoom(ZOOM_STEP ** -Math.min(Math.max(event.deltaY / 100, -1), 1), pointOf(event));
    draw();
  };
}

function zoomBoth(factor) {
  for (const [view, at] of panes) {
    view.zoom(factor, [SIDE / 2, SIDE / 2]);
    if (chosen >= 0) view.center(at(chosen));
  }
  draw();
}

// A link in a family that the view does not hold is listed, but cannot be shown.
const lines = data.listed.map(({ cell, line }) => {
  const row = links.querySelector("tbody").insertRow();
  for (const text of line) row.insertCell().textContent = text;
  if (cell < 0) return row;
  row.cells[0].replaceChildren(Object.assign(document.createElement("button"), { textContent: line[0] }));
  row.onclick = () => {
    choose(cell);
    space.scrollIntoView({ block: "nearest" });
  };
  return row;
});

listen(space, spaceView, inSpace, () => cells.filter((cell) => data.frame[cell] === Number(slider.value)));
listen(tree, treeView, inTree, () => column.keys());
zoomIn.onclick = () => zoomBoth(ZOOM_STEP);
zoomOut.onclick = () => zoomBoth(1 / ZOOM_STEP);
find.oninput = () => choose(data.id.indexOf(find.value.trim()));
doubt.onclick = () => choose(data.doubts[(data.doubts.indexOf(chosen) + 1) % data.doubts.length]);
doubt.hidden = !data.doubts.length;
links.hidden = !lines.length;
slider.oninput = draw;
slider.max = data.times.length - 1;
slider.value = slider.max;
choose(-1);
