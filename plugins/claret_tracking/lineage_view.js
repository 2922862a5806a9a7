// The trajectories and the tree, linked. Cells are numbered in order of time, so parents come first.
const [space, tree, slider, now, find, doubt, status] =
  ["space", "tree", "time", "now", "find", "doubt", "status"]
    .map((name) => document.getElementById(`lineage-${name}`));
const SIDE = 1000, MARGIN = 30, TAIL = 8, REACH = 25;
const ANCESTOR = "#ffa630", PROGENY = "#56c4ff", DOUBT = "#ff4d5e", PLAIN = "#9aa5b1", FAINT = "#525c68";

const cells = data.parent.map((_, cell) => cell);
const children = cells.map(() => []);
const founder = [];
for (const cell of cells) {
  const parent = data.parent[cell];
  if (parent >= 0) children[parent].push(cell);
  founder[cell] = parent >= 0 ? founder[parent] : cell;
}
const isDoubtful = (cell) => data.confidence !== null && data.confidence[cell] < data.doubtful;
const doubts = cells.filter(isDoubtful).sort((a, b) => data.confidence[a] - data.confidence[b]);
const pictures = data.pictures.map((src) => Object.assign(new Image(), { src, onload: draw }));

const zoom = SIDE / Math.max(...data.size);
const toCanvas = (y, x) =>
  [(SIDE - data.size[1] * zoom) / 2 + x * zoom, (SIDE - data.size[0] * zoom) / 2 + y * zoom];
const inSpace = (cell) => toCanvas(data.y[cell], data.x[cell]);
const depth = (frame) => MARGIN + (SIDE - 2 * MARGIN) * frame / Math.max(data.times.length - 1, 1);
const inTree = (cell) => [column.get(cell), depth(data.frame[cell])];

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
    leaves.map((cell, n) => [cell, MARGIN + (SIDE - 2 * MARGIN) * (n + 0.5) / leaves.length]));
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
  if (cell >= 0) slider.value = data.frame[cell];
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
}

function chooseNearest(event, members, at) {
  const scale = SIDE / event.target.clientWidth;
  let best = -1, least = REACH;
  for (const cell of members) {
    const [x, y] = at(cell);
    const distance = Math.hypot(x - event.offsetX * scale, y - event.offsetY * scale);
    if (distance < least) [best, least] = [cell, distance];
  }
  choose(best);
}

space.onclick = (event) =>
  chooseNearest(event, cells.filter((cell) => data.frame[cell] === Number(slider.value)), inSpace);
tree.onclick = (event) => chooseNearest(event, column.keys(), inTree);
find.oninput = () => choose(data.id.indexOf(find.value.trim()));
doubt.onclick = () => choose(doubts[(doubts.indexOf(chosen) + 1) % doubts.length]);
doubt.hidden = !doubts.length;
slider.oninput = draw;
slider.max = data.times.length - 1;
slider.value = slider.max;
choose(-1);
