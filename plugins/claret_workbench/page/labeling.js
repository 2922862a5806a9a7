// Labeling. Changes are saved one after another, and show once the server has confirmed them.

import { get, post } from "./api.js";
import { $, element, show } from "./dom.js";
import { QUALITY_MARKS, classColor, otherClasses } from "./overlay.js";
import { jumpToLeastSure } from "./reading.js";
import { attempt, chosenVoxels, labelAt, labelMap, onUpdate, state, update } from "./state.js";

const [QUALITY, CLASS, NOTE] = [0, 1, 2];
const QUALITY_KEYS = { g: "good", p: "poor", n: "not evaluable" };
const CLASS_KEYS = { h: "healthy", u: "undecided", t: "tumor" };

const history = new Map(); // by scan, the edits that can be undone
const known = new Map(); // by scan, the labels as this page last saw them
let queue = Promise.resolve(), unsaved = 0;

function accept(name, rows) {
  known.set(name, labelMap(rows));
  const labeled = rows.filter(([, label]) => label[QUALITY] || label[CLASS]);
  const classes = [...new Set(labeled.map(([, label]) => label[CLASS]))].filter(Boolean);
  const scans = state.scans.map((scan) => (scan.name === name ? { ...scan, labeled: labeled.length, classes } : scan));
  update(name === state.scan?.name ? { scans, labels: known.get(name) } : { scans });
}

/** `plan` gives the edits when their turn has come, and `done` hears of their success. */
function save(plan, done) {
  const { name } = state.scan;
  unsaved++;
  show("status", "Saving…");
  const work = async () => {
    const edits = plan(name);
    try {
      if (edits) accept(name, await post("labels", { name }, edits));
    } catch (error) {
      await get("labels", { name }).then((rows) => accept(name, rows), () => {});
      throw error;
    } finally {
      unsaved--;
    }
    if (edits) done(name, edits);
    if (!unsaved) show("status", "Saved");
  };
  if (unsaved === 1) show("problem", "");
  queue = queue.then(() => attempt(work));
}

const saved = (name, voxel) => known.get(name).get(String(voxel)) ?? ["", "", ""];

function change(edit) {
  if (!state.slice) return;
  const voxels = chosenVoxels();
  save(
    (name) => voxels.map((voxel) => ({ voxel, before: saved(name, voxel), after: edit(saved(name, voxel)) })),
    (name, edits) => {
      const undoing = edits.map(({ voxel, before }) => ({ voxel, before: saved(name, voxel), after: before }));
      history.set(name, [...(history.get(name) ?? []), undoing]);
    },
  );
}

const set = (part, value) => change((label) => label.with(part, value));
const clear = () => change(() => ["", "", ""]);
const undo = () => state.slice && save((name) => history.get(name)?.pop(), () => {});
const classKeys = () => [...Object.entries(CLASS_KEYS), ...otherClasses().slice(0, 9).map((name, n) => [String(n + 1), name])];

/** What a key does while labeling, if anything. */
export function labelingAction(key) {
  const name = new Map(classKeys()).get(key);
  if (name) return () => set(CLASS, name);
  if (Object.hasOwn(QUALITY_KEYS, key)) return () => set(QUALITY, QUALITY_KEYS[key]);
  return { z: undo, delete: clear, backspace: clear, enter: () => $("note").focus() }[key];
}

function button(key, onclick, pressed, ...content) {
  return element("button", { onclick, ariaPressed: pressed }, ...content, element("kbd", {}, key));
}

function drawPanel() {
  const label = labelAt([...state.voxel, state.slice.z]);
  const qualities = Object.entries(QUALITY_KEYS).map(([key, name]) =>
    button(key, labelingAction(key), label[QUALITY] === name, `${QUALITY_MARKS.get(name)} ${name}`));
  const classes = classKeys().map(([key, name]) => {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = classColor(name);
    return button(key, labelingAction(key), label[CLASS] === name, swatch, name);
  });
  const leastSure = button("l", () => attempt(jumpToLeastSure), false, "Least sure voxel");
  leastSure.disabled = !state.study;
  $("qualities").replaceChildren(...qualities);
  $("classes").replaceChildren(...classes);
  $("actions").replaceChildren(button("z", undo, false, "Undo"), button("Del", clear, false, "Clear"), leastSure);
  if (document.activeElement !== $("note")) $("note").value = label[NOTE];
}

$("note").onchange = () => set(NOTE, $("note").value);
$("other").onchange = () => {
  if ($("other").value.trim()) set(CLASS, $("other").value);
  $("other").value = "";
};
for (const input of [$("note"), $("other")]) {
  input.addEventListener("keydown", ({ key }) => ["Enter", "Escape"].includes(key) && input.blur());
}

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

onUpdate((changes) => {
  if (changes.scan) known.set(state.scan.name, state.labels);
  if (state.slice) drawPanel();
});
