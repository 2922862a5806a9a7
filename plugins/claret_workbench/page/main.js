// Joins the parts: views, keys and drawing.

import { drawAnatomy } from "./anatomy.js";
import { listScans, openScan, openSlice } from "./browsing.js";
import { $, show } from "./dom.js";
import { choose, upright } from "./geometry.js";
import { labelingAction } from "./labeling.js";
import { drawMosaic } from "./mosaic.js";
import { jumpToLeastSure } from "./reading.js";
import { drawSpectrum } from "./spectrum.js";
import { attempt, chosenBox, onUpdate, state, update } from "./state.js";
import { prepareTraining } from "./training.js";

const ARROWS = { arrowleft: { x: -1 }, arrowright: { x: 1 }, arrowup: { y: -1 }, arrowdown: { y: 1 } };
const tabs = document.querySelectorAll("nav button");

function heading() {
  const { low, high } = chosenBox(), count = (high[0] - low[0] + 1) * (high[1] - low[1] + 1);
  return `Voxel ${[...state.voxel, state.slice.z].join(", ")}${count > 1 ? ` and ${count - 1} more` : ""}`;
}

function draw() {
  document.body.dataset.view = state.view;
  for (const tab of tabs) tab.ariaPressed = tab.dataset.view === state.view;
  if (state.view === "train") return;
  $("voxel").textContent = state.slice ? heading() : "";
  drawAnatomy();
  drawMosaic();
  drawSpectrum();
}

function actionOf(key, event) {
  if (key in ARROWS) {
    const step = upright().inverse().transformPoint(ARROWS[key]);
    return () => choose([state.voxel[0] + step.x, state.voxel[1] + step.y], event.shiftKey);
  }
  if (key === "pageup" || key === "pagedown") return () => openSlice(state.slice.z + (key === "pageup" ? 1 : -1));
  if (key === "l") return jumpToLeastSure;
  return state.view === "label" ? labelingAction(key) : undefined;
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), combined = event.ctrlKey || event.metaKey || event.altKey;
  const taken = event.target.matches("input:not([type]), select") || (key === "enter" && event.target.matches("button"));
  if (!state.slice || state.view === "train" || taken || (combined && key !== "z")) return;
  const action = actionOf(key, event);
  if (!action) return;
  event.preventDefault();
  attempt(action);
});

for (const tab of tabs) {
  tab.onclick = () => {
    show("problem", "");
    update({ view: tab.dataset.view });
  };
}
for (const id of ["level", "window", "opacity", "colorblind", "layer"]) $(id).oninput = () => update();
for (const list of document.querySelectorAll("select")) list.addEventListener("change", () => list.blur());
new ResizeObserver(draw).observe($("anatomy"));
onUpdate(draw);

attempt(async () => {
  await listScans();
  const first = state.scans.find((scan) => !scan.problem);
  await Promise.all([first && openScan(first.name), prepareTraining()]);
});
