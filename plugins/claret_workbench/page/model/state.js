// All that the page knows. What can be derived from it is never stored, so it cannot go stale.

const FIRST_VIEW = {
  screen: "label",
  scan: null, // its name
  voxel: null, // [x, y, z]; at first the middle
  anchor: null, // the chosen rectangle's other corner
  span: null, // how many voxels across the grid of spectra shows
  corner: null, // the lowest of them
  layer: null, // the map's title; at first the most telling
  palette: "traffic",
  opacity: 1,
  level: 0.5,
  width: 1,
  expertsOpen: false,
};

export const state = {
  view: { ...FIRST_VIEW, ...JSON.parse(sessionStorage.getItem("view")) }, // outlasts a reload
  shared: null, // the server's last word on the scans, the settings, the plan and the training
  labels: new Map(), // by scan, the server's last word on its labels
  offline: false,
  newSettings: [], // changes on their way to the server
  outbox: [], // steps of labeling on their way to the server
  unsaved: [], // steps that failed, until the user decides on them
  done: [],
  undone: [],
  draft: null, // the text being typed, and the voxels that it is for
  mappedAnyway: [], // scans that the study refuses, and the user wants mapped
  identity: null, // whose exported scan this is, once asked for
  message: "", // what the last key did
  problems: [], // stay until they are closed
};

let listener, due = false;
export const onUpdate = (given) => (listener = given);

export function update(changes = {}) {
  Object.assign(state, changes);
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    listener();
  });
}

export function look(changes) {
  update({ view: { ...state.view, ...changes }, message: "" });
  sessionStorage.setItem("view", JSON.stringify(state.view));
}

export const settings = () => Object.assign({}, state.shared.settings, ...state.newSettings);

export const complain = (error) => update({ problems: [...new Set([...state.problems, error.message])] });
