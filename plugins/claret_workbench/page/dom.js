// Small tools for the page. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function show(id, text) {
  Object.assign($(id), { textContent: text ?? "", hidden: !text });
}

/** A cleared context in CSS pixels, at the screen's resolution. */
export function surface(canvas, like = canvas) {
  const { clientWidth: width, clientHeight: height } = like;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "13px system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  return { context, width, height };
}

/** A picture that is drawn again only when one of its inputs is another. */
export function layer(canvas, paint) {
  const copy = document.createElement("canvas");
  let known = [];
  return (context, ...inputs) => {
    inputs.push(canvas.clientWidth, canvas.clientHeight);
    if (inputs.some((input, n) => input !== known[n])) paint(surface(copy, canvas).context);
    known = inputs;
    context.drawImage(copy, 0, 0, canvas.clientWidth, canvas.clientHeight);
  };
}
