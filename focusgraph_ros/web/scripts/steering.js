// Zooming and moving a view, with a mouse, with fingers, with keys, or with the buttons beside it.

const [DRAG_PX, KEY_PX] = [5, 40];

/** Scrolling and pinching zoom, dragging pans, and a click picks. Points are in pixels from the node's corner. */
function steer(node, { zoom, pan, pick, fit, draw }) {
  const pointers = new Map();
  let draggedPx = 0;
  const middle = () => [node.clientWidth / 2, node.clientHeight / 2];
  const pointOf = ({ clientX, clientY }, { x, y } = node.getBoundingClientRect()) => [
    clientX - x,
    clientY - y,
  ];
  const apart = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
  const drawn = (change) => (event) => {
    change(event);
    draw();
  };
  node.onwheel = drawn((event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), ...pointOf(event));
  });
  node.onpointerdown = (event) => {
    if (!pointers.size) draggedPx = 0;
    pointers.set(event.pointerId, pointOf(event));
  };
  for (const end of ["pointerup", "pointercancel"])
    addEventListener(end, (event) => pointers.delete(event.pointerId));
  node.ondragstart = () => false;
  node.onpointermove = (event) => {
    const [last, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!last) return;
    pointers.set(event.pointerId, now);
    if ((draggedPx += apart(now, last)) < DRAG_PX) return;
    node.setPointerCapture(event.pointerId); // from now on, what was under the pointer gets no click
    const other = [...pointers.values()].find((pointer) => pointer !== now);
    if (other) zoom((apart(now, other) + 1) / (apart(last, other) + 1), ...other);
    else pan(now[0] - last[0], now[1] - last[1]);
    draw();
  };
  node.onclick = (event) =>
    draggedPx < DRAG_PX && !event.target.closest("[href], .place") && pick(...pointOf(event));

  const [out, closer] = [0.5, 2].map((factor) => () => zoom(factor, ...middle()));
  const keys = {
    ArrowLeft: () => pan(KEY_PX, 0),
    ArrowRight: () => pan(-KEY_PX, 0),
    ArrowUp: () => pan(0, KEY_PX),
    ArrowDown: () => pan(0, -KEY_PX),
    Enter: () => pick(...middle()),
    "-": out,
    "+": closer,
  };
  node.onkeydown = (event) => {
    if (!keys[event.key] || event.target !== node || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    drawn(keys[event.key])();
  };
  const control = (text, ariaLabel, act) => Object.assign(button(text, drawn(act)), { ariaLabel });
  const controls = [
    control("+", "Zoom in", closer),
    control("−", "Zoom out", out),
    control("Fit", "Fit", fit),
  ];
  fill(node.parentElement.querySelector(".zoom"), controls);
  new ResizeObserver(() => memory.overview && draw()).observe(node);
}
