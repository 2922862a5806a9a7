// The page is a function of the state. Preact changes only what differs, so a control stays the
// same element under the user's hand.

import { onKey } from "./keys.js";
import { hasUnsavedWork } from "./model/labels.js";
import { keepInStep } from "./model/server.js";
import { onUpdate, update } from "./model/state.js";
import { render } from "./vendor/preact.js";
import { App } from "./views/app.js";
import { html } from "./views/controls.js";

// Nothing moves while a button is held down, or the click would end on another.
let held = false;
addEventListener("pointerdown", ({ target, button }) => (held = !button && Boolean(target.closest("button, summary, [type=checkbox]"))));
for (const end of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(end, () => setTimeout(() => {
    held = false;
    update();
  }));
}

onUpdate(() => held || render(html`<${App} />`, document.getElementById("app")));
addEventListener("resize", () => update());
addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
// After a click with the mouse, Enter writes a note and does not press that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
update();
keepInStep();
