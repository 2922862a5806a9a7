// The expert panel, built from the classifiers' declared parameters. Its fields are kept as typed.

import { changeSettings } from "../model/server.js";
import { look, settings, state } from "../model/state.js";
import { html } from "./controls.js";

const written = (value) => (value?.start === undefined ? [value ?? []].flat().join(", ") : JSON.stringify(value));

function parsed(text, isList) {
  if (text.trim().startsWith("{")) return JSON.parse(text);
  const values = text.split(",").map((word) => word.trim()).filter(Boolean)
    .map((word) => (["true", "false"].includes(word) ? word === "true" : isNaN(word) ? word : Number(word)));
  return values.length > 1 || isList ? values : values[0];
}

/** The organ's suite with what the user has typed over it. */
function form({ suites, classifiers: declared }) {
  const { organ, expert } = settings(), suite = suites[organ] ?? suites.brain, typed = expert[organ] ?? {};
  const tables = Array.isArray(suite.classifiers) ? Object.fromEntries(suite.classifiers.map((name) => [name, {}])) : suite.classifiers;
  const rows = Object.keys({ ...tables, ...declared }).map((name) => {
    const table = tables[name], fields = (declared[table?.use ?? name] ?? []).map((parameter) => {
      const key = `${name}.${parameter.name}`;
      return { ...parameter, key, text: typed[key] ?? written(table?.[parameter.name]) };
    });
    return { name, table, fields, used: typed[name] ?? table !== undefined };
  });
  return { suite, rows, folds: typed.folds ?? String(suite.folds ?? 8) };
}

/** The tables of a suite file. */
export function suiteToTrain(choices) {
  const { suite, rows, folds } = form(choices);
  const valueOf = ({ key, text, list }) => {
    try {
      return text.trim() ? parsed(text, list) : undefined;
    } catch {
      throw new Error(`The field ${key} cannot be read. Type one value, or several with commas.`);
    }
  };
  const tableOf = ({ table, fields }) => ({ ...table, ...Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])) });
  const classifiers = Object.fromEntries(rows.filter((row) => row.used).map((row) => [row.name, tableOf(row)]));
  return { ...suite, classifiers, folds: folds.trim() ? parsed(folds) : suite.folds };
}

function keep(fields) {
  const { organ, expert } = settings();
  changeSettings({ expert: { ...expert, [organ]: { ...expert[organ], ...fields } } });
}

const Row = ({ name, fields, used }) => html`<div>
  <label><input type="checkbox" name=${name} checked=${used} onChange=${({ target }) => keep({ [name]: target.checked })} /> ${name}</label>
  <span>${fields.map((field) => html`<label title=${field.help}>${field.name}
    <input type="text" name=${field.key} value=${field.text} onInput=${({ target }) => keep({ [field.key]: target.value, [name]: true })}
      placeholder=${field.grid.length ? `tuned: ${written(field.grid)}` : written(field.default)} /></label>`)}</span>
</div>`;

export function Experts({ choices }) {
  const { rows, folds } = form(choices), { organ, expert } = settings();
  const reset = () => changeSettings({ expert: { ...expert, [organ]: {} } });
  return html`<details open=${state.view.expertsOpen} onToggle=${({ target }) => look({ expertsOpen: target.open })}>
    <summary>For experts: classifiers and grids${Object.keys(expert[organ] ?? {}).length ? " (changed)" : ""}</summary>
    <p>Type one value to fix a parameter, or several with commas to tune it. An empty field keeps the default.</p>
    <p>
      <label>Folds <input id="folds" type="text" inputmode="numeric" value=${folds} onInput=${({ target }) => keep({ folds: target.value })} /></label>
      <button onClick=${reset}>Back to the defaults</button>
    </p>
    <div id="expert">${rows.map((row) => html`<${Row} key=${row.name} ...${row} />`)}</div>
  </details>`;
}
