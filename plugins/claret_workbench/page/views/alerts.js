// What needs a decision. An alert stays until its cause is gone, and moves nothing on the page.

import { dropUnsaved, inWords, restore, saveAgain } from "../model/labels.js";
import { STOPPED, act } from "../model/server.js";
import { state, update } from "../model/state.js";
import { counted, html } from "./controls.js";
import { Obstacle } from "./plan.js";

function Unsaved() {
  const causes = new Set(state.unsaved.map(({ error }) => error.message));
  const conflict = state.unsaved.some(({ error }) => error.kind === "conflict");
  return html`<div class="alert" id="unsaved">
    <b>Not saved.</b> ${[...causes].join(" ")}
    <ul>${state.unsaved.map((step) => html`<li>${inWords(step)} of ${step.scan}</li>`)}</ul>
    <button onClick=${saveAgain}>${conflict ? "Use mine" : "Try again"}</button>
    <button onClick=${dropUnsaved}>${conflict ? "Keep theirs" : "Discard"}</button>
  </div>`;
}

const Overwritten = ({ name, overwritten }) => html`<div class="alert">
  <p>Another program has changed or removed ${counted(overwritten, "label")} that you saved in ${name}.</p>
  <button onClick=${() => restore(name)}>Restore mine</button>
  <button onClick=${() => act("accept-overwritten", { name })}>Keep the file's</button>
</div>`;

export function Alerts() {
  const { scans = [], notes = [], plan } = state.shared ?? {};
  const obstacles = state.view.screen === "train" ? [] : (plan?.obstacles ?? []).filter((each) => each.of_files);
  const close = (text) => update({ problems: state.problems.filter((each) => each !== text) });
  return html`<div id="alerts" role="alert">
    ${state.unsaved.length > 0 && html`<${Unsaved} />`}
    ${state.offline && html`<div class="alert">${STOPPED} If it has stopped, start it again and use the page that it opens.</div>`}
    ${scans.filter((scan) => scan.overwritten).map((scan) => html`<${Overwritten} key=${scan.name} ...${scan} />`)}
    ${state.problems.map((text) => html`<div key=${text} class="alert"><p>${text}</p><button onClick=${() => close(text)}>Close</button></div>`)}
    ${notes.map((text) => html`<div class="alert mild">${text}</div>`)}
    ${obstacles.map((each) => html`<${Obstacle} key=${each.text} ...${each} />`)}
  </div>`;
}
