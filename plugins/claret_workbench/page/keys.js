// The keyboard. A key acts on the state as it is at that moment, whatever is still loading.

import { upright } from "./drawing/geometry.js";
import { CLASS, QUALITY, QUALITY_KEYS, classKeys, clear, redo, setPart, undo } from "./model/labels.js";
import { jumpToLeastSure } from "./model/layers.js";
import { choose, chooseSlice, openedScan, zoomBy } from "./model/place.js";
import { state } from "./model/state.js";

const ARROWS = { arrowleft: { x: -1 }, arrowright: { x: 1 }, arrowup: { y: -1 }, arrowdown: { y: 1 } };

function movingAction(key, event, scan) {
  const [x, y, z] = scan.voxel;
  if (key in ARROWS) {
    const step = upright(scan).inverse().transformPoint(ARROWS[key]);
    return () => choose([x + step.x, y + step.y], event.shiftKey);
  }
  return {
    pageup: () => chooseSlice(z + 1),
    pagedown: () => chooseSlice(z - 1),
    "+": () => zoomBy(1),
    "=": () => zoomBy(1),
    "-": () => zoomBy(-1),
    l: jumpToLeastSure,
  }[key];
}

function labelingAction(key, event) {
  const name = new Map(classKeys()).get(key);
  if (name) return () => setPart(CLASS, name);
  if (key in QUALITY_KEYS) return () => setPart(QUALITY, QUALITY_KEYS[key]);
  const writeNote = () => document.getElementById("note").focus();
  return { z: event.shiftKey ? redo : undo, y: redo, delete: clear, backspace: clear, enter: writeNote }[key];
}

export function onKey(event) {
  const key = event.key.toLowerCase(), scan = openedScan(), { screen } = state.view;
  const foreign = event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "y"].includes(key));
  const typing = event.target.matches("input[type=text], select") || (key === "enter" && event.target.matches("button, summary"));
  if (!key || !scan || screen === "train" || typing || foreign) return;
  const action = movingAction(key, event, scan) ?? (screen === "label" && labelingAction(key, event));
  if (!action) return;
  event.preventDefault();
  action();
}
