// Elements and canvases. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** element("p.hint", "Some text"). Children may be nested in arrays, and those that are falsy are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  fill(node, children);
  return node;
}

const link = (classes, href, ...children) => Object.assign(element(`a${classes}`, children), { href });
const fill = (node, ...children) => node.replaceChildren(...children.flat(Infinity).filter(Boolean));

/** A heading and its items, or nothing if there are none. `container` is an element to put them in. */
const part = (heading, items, container) =>
  items.length > 0 && [element("h4", heading), container ? element(container, items) : items];

/** Names and their values. A row with no value is left out. */
const facts = (rows) =>
  element(
    "dl",
    Object.entries(rows).map(([name, value]) => value && [element("dt", name), element("dd", value)]),
  );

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

/** A shape that points along x, turned clockwise by `angle`. */
function arrowhead(pen, x, y, angle, name, shape = "M5 0L-4 4V-4Z") {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  Object.assign(pen, { fillStyle: colour(name) }).fill(new Path2D(shape));
  pen.restore();
}
