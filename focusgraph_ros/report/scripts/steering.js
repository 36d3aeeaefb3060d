// Zooming and panning a canvas, with a mouse, with fingers, or with the buttons beside it.

const CLICK_WAIT_MS = 250; // for a second click
const BUTTON_ZOOM = 2;

/** Scrolling and pinching zoom, dragging pans, a click picks and a double click fits. */
function steer(canvas, { zoom, pan, pick, fit, draw }) {
  const pointers = new Map();
  let [draggedPx, waiting, addressBefore] = [0, undefined, undefined];
  const drawn = (change) => (event) => {
    change(event);
    draw();
  };
  canvas.onwheel = drawn((event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), event.offsetX, event.offsetY);
  });
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    if (!pointers.size) draggedPx = 0;
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    const last = pointers.get(pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const apart = (point) => Math.max(Math.hypot(point.x - other.x, point.y - other.y), 1);
    if (other) zoom(apart({ x, y }) / apart(last), other.x, other.y);
    else pan(x - last.x, y - last.y);
    draggedPx += Math.hypot(x - last.x, y - last.y);
    pointers.set(pointerId, { x, y });
    draw();
  };
  canvas.onclick = ({ detail, offsetX, offsetY }) => {
    clearTimeout(waiting);
    if (detail > 1 || draggedPx >= 4) return;
    addressBefore = location.hash;
    waiting = setTimeout(() => pick(offsetX, offsetY), CLICK_WAIT_MS);
  };
  canvas.ondblclick = drawn(() => {
    // The first click of a slow double click has picked by now.
    if (addressBefore !== undefined && location.hash !== addressBefore) go(addressBefore, { replace: true });
    fit();
  });

  const zoomBy = (factor) => drawn(() => zoom(factor, canvas.clientWidth / 2, canvas.clientHeight / 2));
  const control = (text, ariaLabel, onclick) =>
    Object.assign(element("button", text), { ariaLabel, onclick });
  canvas.parentElement
    .querySelector(".zoom")
    .append(
      control("−", "Zoom out", zoomBy(1 / BUTTON_ZOOM)),
      control("+", "Zoom in", zoomBy(BUTTON_ZOOM)),
      control("Fit", "Fit", drawn(fit)),
    );
  new ResizeObserver(draw).observe(canvas);
}
