// The screens Label and Read: the anatomy, the grid of spectra, the chosen spectrum and a panel.

import { drawAnatomy } from "../drawing/anatomy.js";
import { anatomyGeometry, mosaicGeometry } from "../drawing/geometry.js";
import { drawMosaic } from "../drawing/mosaic.js";
import { drawSpectrum } from "../drawing/spectrum.js";
import { surface } from "../drawing/surface.js";
import { shownLabels } from "../model/labels.js";
import { shownLayer } from "../model/layers.js";
import { choose, chooseSlice, chosenVoxels, openedScan, placeInWords, scanPicture, slicePicture, wholeSlice, zoomBy } from "../model/place.js";
import { forgetFailures } from "../model/server.js";
import { state } from "../model/state.js";
import { Component } from "../vendor/preact.js";
import { Button, Slider, html } from "./controls.js";
import { LabelPanel } from "./label_panel.js";
import { ReadPanel } from "./read_panel.js";

const WHEEL_PAUSE_MS = 150; // a touchpad sends dozens of events for one stroke

/** Painted from its scene after every change, and blank without one. */
class Canvas extends Component {
  componentDidMount = () => this.componentDidUpdate();

  componentDidUpdate() {
    const context = surface(this.canvas);
    if (this.props.scene.slice) this.props.draw(context, this.props.scene);
  }

  render({ draw, scene, ...more }) {
    return html`<canvas ref=${(canvas) => (this.canvas = canvas ?? this.canvas)} ...${more} />`;
  }
}

/** Handlers by which clicks and drags choose voxels within a box. */
function choosing(scene, geometry, { low, high }) {
  const placeOf = ({ target, clientX, clientY }) => {
    const box = target.getBoundingClientRect();
    const { x, y } = geometry(target, scene).voxels.inverse().transformPoint({ x: clientX - box.left, y: clientY - box.top });
    return [x, y].map(Math.round);
  };
  const within = (place) => place.map((index, n) => Math.min(Math.max(index, low[n]), high[n]));
  return scene.slice && {
    onPointerDown(event) {
      document.activeElement.blur();
      if (event.button || String(within(placeOf(event))) !== String(placeOf(event))) return;
      event.target.setPointerCapture(event.pointerId);
      choose(placeOf(event), event.shiftKey);
    },
    onPointerMove: (event) => event.target.hasPointerCapture(event.pointerId) && choose(within(placeOf(event)), true),
  };
}

let lastWheel = 0;

function onWheel(event) {
  event.preventDefault();
  if (!event.deltaY || event.timeStamp - lastWheel < WHEEL_PAUSE_MS) return;
  lastWheel = event.timeStamp;
  zoomBy(-Math.sign(event.deltaY));
}

function Placeholder({ error }) {
  if (error) return html`<div class="empty"><p>${error.message}</p><button onClick=${forgetFailures}>Try again</button></div>`;
  const none = "There are no MR spectra in this folder yet. Copy scans or a PACS export into it, and they appear here.";
  return html`<p class="empty">${state.view.scan ? `Opening ${state.view.scan}…` : none}</p>`;
}

export function Viewer() {
  const scan = openedScan(), { view } = state;
  if (!scan) return html`<${Placeholder} error=${scanPicture().error} />`;
  const { value: slice, error } = slicePicture(scan), z = scan.voxel[2];
  const layer = view.screen === "read" ? shownLayer(scan) : null, labels = layer ? null : shownLabels(scan.name);
  const scene = { scan, slice, view, labels, layer: layer?.value };
  const lacking = scan.hasAnatomy ? "The anatomy does not reach this slice" : "No anatomy was found";
  return html`<section id="viewer">
    <figure>
      <${Canvas} id="anatomy" aria-label="The anatomy with the voxel grid" draw=${drawAnatomy} scene=${scene}
        ...${choosing(scene, anatomyGeometry, wholeSlice(scan))} />
      <p id="lacking">${slice ? !slice.gray && lacking : (error?.message ?? `Loading slice ${z}…`)}</p>
      <figcaption>
        <label>Slice <input id="slice" type="range" min="0" max=${scan.grid[2] - 1} value=${z} disabled=${scan.grid[2] === 1}
          onInput=${({ target }) => chooseSlice(target.valueAsNumber)} /> z = ${z}</label>
        ${scan.hasAnatomy && html`<${Slider} label="Level" name="level" /><${Slider} label="Window" name="width" min="0.05" max="2" />`}
      </figcaption>
    </figure>
    <figure>
      <${Canvas} id="mosaic" aria-label="The spectra of the slice" draw=${drawMosaic} scene=${scene} onWheel=${onWheel}
        ...${choosing(scene, mosaicGeometry, scan.inView)} />
      <figcaption>
        <${Button} shortcut="+" onClick=${() => zoomBy(1)}>Zoom in<//><${Button} shortcut="−" onClick=${() => zoomBy(-1)}>Zoom out<//>
        <span id="in-view">${[0, 1].map((n) => scan.inView.high[n] - scan.inView.low[n] + 1).join(" × ")} of ${scan.grid[0]} × ${scan.grid[1]}</span>
        . Click or drag; arrows move.
      </figcaption>
    </figure>
    <figure><${Canvas} id="spectrum" aria-label="The chosen spectrum" draw=${drawSpectrum} scene=${scene} /></figure>
    <div id="panel">
      <h2 id="voxel">Voxel ${placeInWords(layer ? [scan.voxel] : chosenVoxels(scan), scan.voxel)}</h2>
      ${layer ? html`<${ReadPanel} scan=${scan} layer=${layer} />` : html`<${LabelPanel} scan=${scan} labels=${labels} />`}
    </div>
  </section>`;
}
