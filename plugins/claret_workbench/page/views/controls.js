// Templates, and the controls that the screens share. Text is only ever set as text.

import { look, state } from "../model/state.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export const html = htm.bind(h);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const Button = ({ shortcut, pressed, children, ...more }) =>
  html`<button aria-pressed=${pressed} ...${more}>${children}${shortcut && html`<kbd>${shortcut}</kbd>`}</button>`;

export const Swatch = ({ color }) => html`<span class="swatch" style=${{ background: color }} />`;

/** For a number of the view. */
export const Slider = ({ label, name, min = 0, max = 1 }) => html`
  <label>${label} <input id=${name} type="range" min=${min} max=${max} step="0.01" value=${state.view[name]}
    onInput=${({ target }) => look({ [name]: target.valueAsNumber })} /></label>`;

/** `options` are pairs of value and text. The keys go back to the page after a choice. */
export function Select({ id, label, options, value, onChoose }) {
  const onChange = ({ target }) => {
    onChoose(target.value);
    target.blur();
  };
  return html`<label>${label} <select id=${id} value=${value} onChange=${onChange}>
    ${options.map(([key, text]) => html`<option key=${key} value=${key}>${text}</option>`)}
  </select></label>`;
}
