// The frame of all screens: the header with the state of saving, and the side with the scans.

import { changeSettings, picture } from "../model/server.js";
import { look, settings, state } from "../model/state.js";
import { Alerts } from "./alerts.js";
import { Button, Select, counted, html } from "./controls.js";
import { AboutScan, ScanList } from "./scans.js";
import { Trainer } from "./trainer.js";
import { Viewer } from "./viewer.js";

const SCREENS = { label: "1 Label", train: "2 Train", read: "3 Read" };

/** "Saved" only when nothing at all speaks against it. */
function savingState() {
  const overwritten = state.shared?.scans.reduce((sum, scan) => sum + scan.overwritten, 0);
  if (state.unsaved.length) return ["bad", `Not saved: ${counted(state.unsaved.length, "change")}`];
  if (state.offline) return ["bad", "Not connected: changes are not saved"];
  if (state.outbox.length) return ["busy", "Saving…"];
  if (overwritten) return ["bad", `${counted(overwritten, "label")} overwritten`];
  if (state.draft) return ["busy", "Typing: Enter keeps it, Escape cancels"];
  return state.done.length || state.undone.length ? ["good", "Saved"] : ["", ""];
}

function Organ() {
  const options = Object.keys(picture("choices").value?.suites ?? { [settings().organ]: null }).map((name) => [name, name]);
  return html`<${Select} id="organ" label="Organ" options=${options} value=${settings().organ} onChoose=${(organ) => changeSettings({ organ })} />`;
}

export function App() {
  const [mood, words] = savingState(), { screen } = state.view;
  return html`
    <header>
      <h1>CLARET</h1>
      <nav>${Object.entries(SCREENS).map(([name, text]) => html`
        <${Button} pressed=${name === screen} onClick=${() => look({ screen: name })}>${text}<//>`)}</nav>
      ${state.shared && html`<${Organ} />`}
      <output id="status" class=${mood} aria-live="polite">${words}</output>
      <output id="message" aria-live="polite">${state.message}</output>
      <small>Research software, not a medical device</small>
    </header>
    <aside>
      ${state.shared && html`<${ScanList} />`}
      ${state.shared && screen !== "train" && html`<${AboutScan} />`}
      <${Alerts} />
    </aside>
    <main>${state.shared ? html`<${screen === "train" ? Trainer : Viewer} />` : html`<p class="empty">Reading the folder…</p>`}</main>`;
}
