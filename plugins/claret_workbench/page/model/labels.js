// Labeling. A step is what one key did: its edits say what the user saw and what they wanted.
// It waits in the outbox, and is then either on the disk or listed as unsaved.

import { chosenVoxels, openScan, openedScan, placeInWords } from "./place.js";
import { fetchState, inTurn, send } from "./server.js";
import { settings, state, update } from "./state.js";

export const [QUALITY, CLASS, NOTE] = [0, 1, 2];
export const QUALITY_KEYS = { g: "good", p: "poor", n: "not evaluable" };
export const NO_LABEL = ["", "", ""];
const CLASS_KEYS = { h: "healthy", u: "undecided", t: "tumor" };

/** Pairs of key and class. The server keeps the order, so a digit keeps its meaning. */
export const classKeys = () =>
  [...Object.entries(CLASS_KEYS), ...settings().classes.map((name, n) => [n < 9 ? String(n + 1) : "", name])];

export const hasUnsavedWork = () => Boolean(state.outbox.length || state.unsaved.length || state.draft);

/** A scan's labels by "x,y,z", with the steps that are on their way. */
export function shownLabels(name) {
  const saved = state.labels.get(name)?.rows, waiting = state.outbox.filter((step) => step.scan === name);
  if (!waiting.length) return saved ?? new Map();
  return new Map([...(saved ?? []), ...waiting.flatMap((step) => step.edits.map(({ voxel, after }) => [String(voxel), after]))]);
}

export const labelAt = (labels, voxel) => labels.get(String(voxel)) ?? NO_LABEL;
const without = (steps, step) => steps.filter((each) => each !== step);
const voxelsOf = (step) => step.edits.map(({ voxel }) => voxel);
export const inWords = (step) => `${step.what} in voxel ${placeInWords(voxelsOf(step))}`;

function overlap(one, other) {
  const taken = new Set(voxelsOf(one).map(String));
  return one.scan === other.scan && voxelsOf(other).some((voxel) => taken.has(String(voxel)));
}

/** The history moves when a step is sent, and moves back if the step fails. */
function moveHistory(step, forward) {
  const subject = step.undoes ?? step.redoes ?? step, isDone = forward !== Boolean(step.undoes);
  const [done, undone] = [without(state.done, subject), without(state.undone, subject)];
  (isDone ? done : subject === step ? [] : undone).push(subject);
  update({ done, undone: forward && subject === step ? [] : undone });
}

/** The steps that were built on a failed one fail with it. */
function fail(step, error) {
  const failed = [];
  for (const each of state.outbox) {
    if (each === step || each.undoes || each.redoes || failed.some((other) => overlap(each, other))) failed.push(each);
  }
  for (const each of failed.toReversed()) moveHistory(each, false);
  const listed = failed.filter((each) => !failed.includes(each.undoes ?? each.redoes)).map((each) => ({ ...each, error }));
  update({ outbox: state.outbox.filter((each) => !failed.includes(each)), unsaved: [...state.unsaved, ...listed], message: "" });
}

function submit(step) {
  // Until a conflict is decided, no further key overwrites the other label.
  const conflict = state.unsaved.find((each) => each.error.kind === "conflict" && overlap(each, step));
  if (conflict) return update({ unsaved: [...state.unsaved, { ...step, error: conflict.error }] });
  moveHistory(step, true);
  update({ outbox: [...state.outbox, step] });
  inTurn(async () => {
    if (!state.outbox.includes(step)) return;
    try {
      await send("labels", { name: step.scan }, step.edits);
      update({ outbox: without(state.outbox, step) });
    } catch (error) {
      await fetchState(step.scan);
      fail(step, error);
    }
  });
}

function change({ scan, voxels, place }, what, edit) {
  const labels = shownLabels(scan);
  const edits = voxels.map((voxel) => ({ voxel, before: labelAt(labels, voxel), after: edit(labelAt(labels, voxel), voxel) }));
  update({ message: "" });
  if (edits.some(({ before, after }) => before.some((part, n) => part !== after[n]))) submit({ scan, place, what, edits });
}

function target() {
  const scan = openedScan();
  return { scan: scan.name, voxels: chosenVoxels(scan), place: { voxel: scan.voxel, anchor: scan.anchor } };
}

export const setPart = (part, value, where = target()) =>
  change(where, part === NOTE ? `the note “${value}”` : `“${value}”`, (label) => label.with(part, value));
export const clear = () => change(target(), "clearing", () => NO_LABEL);

function show(step, message) {
  openScan(step.scan, { ...step.place, screen: "label" });
  update({ message });
}

function travel(step, link, edits, verb) {
  update({ unsaved: state.unsaved.filter((each) => each[link] !== step) });
  show(step, `${verb} ${inWords(step)}`);
  submit({ ...step, edits, [link]: step, what: `${link === "undoes" ? "undoing" : "redoing"} ${step.what}` });
}

/** A change that was not saved is the first to be taken back. */
export function undo() {
  const failed = state.unsaved.findLast((each) => !each.undoes && !each.redoes), step = state.done.at(-1);
  if (failed && !state.offline) {
    update({ unsaved: without(state.unsaved, failed) });
    show(failed, `Dropped ${inWords(failed)}, which was not saved`);
  } else if (failed || !step) {
    update({ message: failed ? "Nothing can be undone while the workbench does not answer" : "There is nothing to undo" });
  } else {
    travel(step, "undoes", step.edits.map(({ voxel, before, after }) => ({ voxel, before: after, after: before })), "Undid");
  }
}

export function redo() {
  const step = state.undone.at(-1);
  if (step) travel(step, "redoes", step.edits, "Redid");
  else update({ message: "There is nothing to redo" });
}

/** Send the unsaved steps again. After a conflict, what they changed goes over the file's label. */
export function saveAgain() {
  const steps = state.unsaved;
  update({ unsaved: [] });
  for (const { error, ...step } of steps) {
    const labels = shownLabels(step.scan);
    const overriding = ({ voxel, before, after }) => {
      const now = labelAt(labels, voxel);
      return { voxel, before: now, after: after.map((part, n) => (part === before[n] ? now[n] : part)) };
    };
    submit(error.kind === "conflict" ? { ...step, edits: step.edits.map(overriding) } : step);
  }
}

/** A step that cannot be undone without a conflict leaves the history too. */
export function dropUnsaved() {
  const stuck = state.unsaved.filter(({ error }) => error.kind === "conflict").map((step) => step.undoes ?? step.redoes);
  const others = (steps) => steps.filter((step) => !stuck.includes(step));
  update({ unsaved: [], done: others(state.done), undone: others(state.undone) });
}

/** Put back the labels that another program has overwritten. */
export function restore(scan) {
  inTurn(async () => {
    await fetchState(scan);
    const rows = state.labels.get(scan).overwritten, voxels = rows.map(([voxel]) => voxel);
    const lost = new Map(rows.map(([voxel, label]) => [String(voxel), label]));
    change({ scan, voxels, place: { voxel: voxels[0], anchor: null } }, "restoring", (_, voxel) => labelAt(lost, voxel));
  });
}

/** Text belongs to the voxels that were chosen when the typing began. */
export const type = (part, text) => update({ draft: { part, text, where: state.draft?.where ?? target() } });

export function finishTyping(keep) {
  const { draft } = state;
  update({ draft: null });
  if (keep && draft && (draft.part === NOTE || draft.text.trim())) setPart(draft.part, draft.text.trim(), draft.where);
}
