// The screen Train: the button, the plan, the expert panel and the study's report.

import { act, address, download, inTurn, picture, send } from "../model/server.js";
import { look, settings, state, update } from "../model/state.js";
import { html } from "./controls.js";
import { Experts, suiteToTrain } from "./experts.js";
import { Plan } from "./plan.js";

function train(choices) {
  update({ problems: [] });
  inTurn(() => send("train", {}, suiteToTrain(choices)));
}

export function Trainer() {
  const { plan, training: { running, stage, done, total, problem, study } } = state.shared, choices = picture("choices").value;
  const idle = plan.ready ? "It learns from the labeled scans, and tests on patients that it has not seen." : "First mend what is marked below.";
  return html`<section id="trainer">
    <p>
      <button id="train" class="primary" disabled=${running || !plan.ready || !choices} onClick=${() => train(choices)}>
        Train the ${settings().organ} suite
      </button>
      ${running && html`
        <button id="cancel" onClick=${() => act("cancel", {})}>Cancel</button>
        <progress max=${total || 1} ...${total ? { value: done } : {}} key=${Boolean(total)} />`}
      ${study && !running && html`
        <button id="save-report" onClick=${() => download("report", { study }, "study-report.html")}>Save the report</button>
        <button onClick=${() => look({ screen: "read", layer: null })}>Read the maps</button>`}
      <output id="stage" class=${problem && "problem"}>${problem ?? (plan.ready || running ? stage : null) ?? idle}</output>
    </p>
    <${Plan} />
    ${choices && html`<${Experts} choices=${choices} />`}
    ${study && html`<iframe id="report" key=${study} title="The study's report" src=${address("report", { study })} />`}
  </section>`;
}
