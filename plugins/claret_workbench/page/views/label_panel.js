// The buttons and fields of Label. The classes come last, since their number grows.

import { QUALITY_MARKS, classColor } from "../drawing/overlay.js";
import { CLASS, NOTE, QUALITY, QUALITY_KEYS, classKeys, clear, finishTyping, labelAt, redo, setPart, type, undo } from "../model/labels.js";
import { jumpToLeastSure } from "../model/layers.js";
import { state } from "../model/state.js";
import { Button, Swatch, html } from "./controls.js";

/** Enter or a click elsewhere keeps the text, Escape drops it, and a change of window waits. */
function Field({ part, saved, ...more }) {
  const onKeyDown = ({ key, target, isComposing }) => {
    if (isComposing || !["Enter", "Escape"].includes(key)) return;
    finishTyping(key === "Enter");
    target.blur();
  };
  return html`<input type="text" autocomplete="off" value=${state.draft?.part === part ? state.draft.text : saved} ...${more}
    onInput=${({ target }) => type(part, target.value)} onKeyDown=${onKeyDown}
    onBlur=${({ target }) => target !== document.activeElement && finishTyping(true)} />`;
}

export function LabelPanel({ scan, labels }) {
  const label = labelAt(labels, scan.voxel);
  const choice = (part, key, name, sign) => html`
    <${Button} key=${name} shortcut=${key} pressed=${label[part] === name} onClick=${() => setPart(part, name)}>${sign}${name}<//>`;
  return html`
    <p>
      <${Button} shortcut="z" onClick=${undo}>Undo<//><${Button} shortcut="y" onClick=${redo}>Redo<//>
      <${Button} shortcut="Del" onClick=${clear}>Clear<//>
      <${Button} shortcut="L" onClick=${jumpToLeastSure} disabled=${!state.shared.training.study}>Least sure voxel<//>
    </p>
    <p>
      <${Field} id="note" part=${NOTE} saved=${label[NOTE]} placeholder="Note (Enter)" aria-label="Note" maxlength="1000" />
      <${Field} id="other" part=${CLASS} saved="" placeholder="Another class" aria-label="Another class" maxlength="100" />
    </p>
    <p id="qualities">${Object.entries(QUALITY_KEYS).map(([key, name]) => choice(QUALITY, key, name, `${QUALITY_MARKS.get(name)} `))}</p>
    <p id="classes">${classKeys().map(([key, name]) => choice(CLASS, key, name, html`<${Swatch} color=${classColor(name)} />`))}</p>`;
}
