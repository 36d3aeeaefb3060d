// Making elements. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const fill = (node, ...children) => node.replaceChildren(...children.flat(Infinity).filter(Boolean));

/** element("p.hint", "Some text"). Children may be nested in arrays, and those that are falsy are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), { className: classes.join(" ") });
  fill(node, children);
  return node;
}

const link = (classes, href, ...children) => Object.assign(element(`a${classes}`, children), { href });
const button = (text, onclick, classes = "") =>
  Object.assign(element(`button${classes}`, text), { type: "button", onclick });

function styled(node, styles) {
  for (const [name, value] of Object.entries(styles)) node.style.setProperty(name, value);
  return node;
}

/** A heading and its items, or nothing if there are none. `container` is an element to put them in. */
const part = (heading, items, container) =>
  items.length > 0 && [element("h3", heading), container ? element(container, items) : items];

/** Names and their values. A row with no value is left out. */
const facts = (rows) =>
  element(
    "dl",
    Object.entries(rows).map(([name, value]) => value && [element("dt", name), element("dd", value)]),
  );

/** Fill a node, unless it already shows these values. The keyboard's focus stays where it was. */
function paint(node, values, build) {
  const key = JSON.stringify(values);
  if (node.paintedKey === key) return false;
  const nameOf = (one) => one.getAttribute("href") ?? one.textContent;
  const focused =
    node !== document.activeElement &&
    node.contains(document.activeElement) &&
    nameOf(document.activeElement);
  fill(Object.assign(node, { paintedKey: key }), build());
  if (focused)
    [...node.querySelectorAll("a, button")]
      .find((one) => nameOf(one) === focused)
      ?.focus({ preventScroll: true });
  return true;
}

function toast(...children) {
  const node = byId("toast");
  fill(node, children);
  clearTimeout(node.timer);
  node.timer = setTimeout((node.onclick = () => fill(node)), 8000);
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (probability) => `${Math.floor(100 * probability + 1e-6)}%`;
const coordinates = ({ x, y }) => `x ${x.toFixed(2)} m, y ${y.toFixed(2)} m`;
