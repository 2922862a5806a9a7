// Talking to the server. Whatever can change goes through one queue, so answers arrive in order
// and each replaces the last. Pictures are kept under all that they depend on.

import { complain, look, state, update } from "./state.js";

const POLL_MS = 1000, KEPT_PICTURES = 24;
export const STOPPED = "The workbench has stopped or does not answer.";

export function address(route, query = {}) {
  return `api/${route}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value != null))}`;
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (!response || response.status === 403) { // 403: another workbench has taken the port
    update({ offline: true });
    throw Object.assign(new Error(STOPPED), { kind: "offline" });
  }
  if (response.ok) return response;
  const { problem, kind } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem ?? "The workbench did not accept this."), { kind });
}

export const get = async (route, query) => (await request(address(route, query))).json();

let queue = Promise.resolve();

/** Run `work` after all that was queued before it. */
export const inTurn = (work) => (queue = queue.then(work).catch(complain));

const byVoxel = (rows) => new Map(rows.map(([voxel, label]) => [String(voxel), label]));

function accept({ shared, labels }, name) {
  if (!labels && !state.offline && JSON.stringify(shared) === JSON.stringify(state.shared)) return;
  if (labels) state.labels.set(name, { ...labels, rows: byVoxel(labels.rows) });
  if (state.offline) forgetFailures();
  update({ shared, offline: false });
  const first = shared.scans.find((scan) => !scan.problem) ?? shared.scans[0];
  if (first && !state.view.scan) {
    look({ scan: first.name });
    refresh();
  }
}

/** Change something on the server. Call it within a turn. */
export async function send(route, query, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  accept(await (await request(address(route, query), options)).json(), query.name);
}

/** Ask for the state, with one scan's labels. Call it within a turn. */
export async function fetchState(name) {
  try {
    accept(await get("state", { name, known: state.labels.get(name)?.version }), name);
  } catch (error) {
    if (error.kind !== "offline") complain(error);
  }
}

export const refresh = () => inTurn(() => fetchState(state.view.scan));
export const act = (route, query, body) => inTurn(() => send(route, query, body));

export async function keepInStep() {
  await refresh();
  setTimeout(keepInStep, POLL_MS);
}

export function changeSettings(changes) {
  update({ newSettings: [...state.newSettings, changes] });
  inTurn(() => send("settings", {}, changes).finally(() => update({ newSettings: state.newSettings.slice(1) })));
}

const pictures = new Map();

/** `{ value }` or `{ error }`, and neither while it loads. `decode` runs once. */
export function picture(route, query, decode = (answer) => answer) {
  const key = address(route, query), found = pictures.get(key) ?? {};
  found.loaded ??= get(route, query).then(decode).then((value) => (found.value = value), (error) => (found.error = error)).then(() => update());
  pictures.delete(key);
  pictures.set(key, found);
  if (pictures.size > KEPT_PICTURES) pictures.delete(pictures.keys().next().value);
  return found;
}

export function forgetFailures() {
  for (const [key, { error }] of pictures) if (error) pictures.delete(key);
  update();
}

export async function download(route, query, name) {
  try {
    const href = URL.createObjectURL(await (await request(address(route, query))).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
  } catch (error) {
    complain(error);
  }
}

export function unpack(text, Kind = Float32Array) {
  if (!text) return null;
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  return new Kind(bytes.buffer);
}
