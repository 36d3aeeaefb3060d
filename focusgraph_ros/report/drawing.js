// Elements and canvases. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** element("p.hint", "Some text"). Children may be nested in arrays, and those that are falsy are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const button = (classes, onclick, ...children) =>
  Object.assign(element(`button${classes}`, children), { onclick });

function picture(id) {
  if (!data.pictures[id]) return element("span.picture");
  const src = `data:image/jpeg;base64,${data.pictures[id]}`;
  return Object.assign(element("img.picture"), { src, alt: `Image ${id}` });
}

/** A cleared canvas, measured in CSS pixels. */
function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "11px system-ui, sans-serif", lineJoin: "round", lineCap: "round" });
  return { pen, width, height };
}

function dot(pen, x, y, radius, name) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour(name), strokeStyle: colour("panel"), lineWidth: 3 });
  pen.stroke();
  pen.fill();
}

function label(pen, text, x, y, name = "faint", textAlign = "left") {
  Object.assign(pen, { fillStyle: colour(name), strokeStyle: colour("panel"), lineWidth: 3, textAlign });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** Scrolling zooms, dragging pans, a click picks and a double click fits. */
function steer(canvas, { zoom, pan, pick, fit, draw }) {
  let [last, draggedPx] = [undefined, 0];
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), event.offsetX, event.offsetY);
    draw();
  };
  canvas.ondblclick = () => {
    fit();
    draw();
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    [last, draggedPx] = [event, 0];
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    [last, draggedPx] = [event, draggedPx + Math.hypot(right, down)];
    pan(right, down);
    draw();
  };
  canvas.onclick = (event) => draggedPx < 4 && pick(event.offsetX, event.offsetY);
  new ResizeObserver(draw).observe(canvas);
}
