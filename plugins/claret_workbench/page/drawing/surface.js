// Canvases at the screen's resolution.

/** A cleared context in CSS pixels. */
export function surface(canvas, like = canvas) {
  const { clientWidth: width, clientHeight: height } = like;
  Object.assign(canvas, { width: Math.max(width * devicePixelRatio, 1), height: Math.max(height * devicePixelRatio, 1) });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, { font: "13px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
}

/** A part of a picture that is painted again only when one of its inputs is another. */
export function cachedPart() {
  const copy = document.createElement("canvas");
  let known = [];
  return (context, inputs, paint) => {
    const { canvas } = context, all = [...inputs, canvas.width, canvas.height];
    if (all.some((input, n) => input !== known[n])) paint(surface(copy, canvas));
    known = all;
    context.drawImage(copy, 0, 0, canvas.clientWidth, canvas.clientHeight);
  };
}
