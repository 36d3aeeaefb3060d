// The path from above, x to the right and y up. Poses share a picture only if they share a ground: one map.

const MARGIN_PX = 36;
const FINEST_PX = 3;
const [ARROW_PX, MOST_ARROWS] = [70, 40];
const STROKE_POINTS = 64; // a long path that crosses itself is far slower to draw than its pieces
const grounds = [...new Set(runs.map((run) => run.ground).filter(Boolean))];
const map = { canvas: byId("map"), ground: undefined, x: 0, y: 0, width: 1, height: 1, zoom: 1 };
const groundAt = (position) => holder(runs, position)?.ground;
const pointAt = (position) => ({ x: frames.xCm[position] / 100, y: frames.yCm[position] / 100 });

function* positionsOnGround() {
  for (const { first, last } of runs.filter((run) => run.ground && run.ground === map.ground)) {
    for (let position = first; position <= last; position++) yield position;
  }
}

function boundsOf(points) {
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const { x, y } of points) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [bottom, top] = [Math.min(bottom, y), Math.max(top, y)];
  }
  const [width, height] = [Math.max(right - left, 1), Math.max(top - bottom, 1)];
  return { x: (left + right) / 2, y: (bottom + top) / 2, width, height };
}

/** The scale at which a rectangle fills the canvas. */
function pxPerMFor({ width, height }) {
  const [acrossPx, downPx] = [
    map.canvas.clientWidth - 2 * MARGIN_PX,
    map.canvas.clientHeight - 2 * MARGIN_PX,
  ];
  return Math.max(Math.min(acrossPx / width, downPx / height), 1e-9);
}

const pxPerM = () => map.zoom * pxPerMFor(map);
const onGround = (points) => points.filter(({ ground }) => ground === map.ground);

function isInView({ x, y }) {
  const corner = metresAt(0, 0);
  return Math.abs(x - map.x) < map.x - corner.x && Math.abs(y - map.y) < corner.y - map.y;
}

function fitMap() {
  const points = [
    ...Array.from(positionsOnGround(), pointAt),
    ...onGround([...data.places, ...things, ...selectedPoints()]),
  ];
  Object.assign(map, boundsOf(points), { zoom: 1 });
}

function showGround(ground) {
  map.ground = byId("ground").value = ground;
  fitMap();
}

/** A view that the reader has zoomed keeps its scale if it can, and moves only if the selection is outside it. */
function followOnMap() {
  const points = selectedPoints();
  const ground = grounds.includes(points[0]?.ground) ? points[0].ground : map.ground;
  if (ground !== map.ground || map.zoom === 1) return showGround(ground);
  if (onGround(points).every(isInView)) return;
  const wanted = boundsOf(onGround(points));
  Object.assign(map, {
    x: wanted.x,
    y: wanted.y,
    zoom: Math.min(map.zoom, pxPerMFor(wanted) / pxPerMFor(map)),
  });
}

function drawMap() {
  const { pen, width, height } = surface(map.canvas);
  if (!map.ground) return label(pen, "No poses were recorded.", width / 2, height / 2, "faint", "center");
  const scale = pxPerM();
  const pixel = ({ x, y }) => [width / 2 + (x - map.x) * scale, height / 2 - (y - map.y) * scale];
  drawGrid(pen, width, height, pixel);
  drawDirection(pen, drawPaths(pen, pixel, runs, "quiet", 1.5));
  drawPaths(pen, pixel, foundClips(), "match", 3);
  drawMarks(pen, pixel);
}

function drawGrid(pen, width, height, pixel) {
  const decade = 10 ** Math.floor(Math.log10(40 / pxPerM()));
  const stepM = [1, 2, 5, 10].map((step) => step * decade).find((step) => step * pxPerM() >= 40);
  const [stepPx, [originX, originY]] = [stepM * pxPerM(), pixel({ x: 0, y: 0 })];
  pen.fillStyle = colour("line");
  for (let x = originX % stepPx; x < width; x += stepPx) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = originY % stepPx; y < height; y += stepPx) pen.fillRect(0, Math.round(y), width, 1);
  pen.fillStyle = colour("faint");
  pen.fillRect(14, height - 14, stepPx, 2);
  label(pen, `${Number(stepM.toPrecision(1))} m`, 14, height - 20);
}

/** The points of a clip or run, as lines that break where a run ends. Each goes on to the frame after it. */
function linesOf({ first, last }, pixel) {
  const lines = [];
  for (let run, start = first; start <= last; start = run.last + 1) {
    run = holder(runs, start);
    if (run.ground !== map.ground) continue;
    const [end, points] = [Math.min(last + 1, run.last), []];
    for (let position = start; position <= end; position++) {
      const [x, y] = pixel(pointAt(position));
      const [lastX, lastY] = points.at(-1) ?? [Infinity, Infinity];
      if (position === end || Math.hypot(x - lastX, y - lastY) >= FINEST_PX) points.push([x, y]);
    }
    lines.push(points);
  }
  return lines;
}

/** Returns the lines that it drew. */
function drawPaths(pen, pixel, spans, name, lineWidth) {
  const lines = spans.flatMap((span) => linesOf(span, pixel));
  Object.assign(pen, { strokeStyle: colour(name), lineWidth });
  for (const points of lines) {
    for (let start = 0; start < points.length; start += STROKE_POINTS) {
      pen.beginPath();
      for (const [x, y] of points.slice(start, start + STROKE_POINTS + 1)) pen.lineTo(x, y);
      pen.stroke();
    }
  }
  return lines;
}

/** Arrows along the path, its start and end, and a dot at each side of a break. */
function drawDirection(pen, lines) {
  const steps = lines.flatMap((points) =>
    points
      .slice(1)
      .map(([x, y], index) => ({ x, y, right: x - points[index][0], down: y - points[index][1] })),
  );
  const lengthPx = steps.reduce((sum, { right, down }) => sum + Math.hypot(right, down), 0);
  const spacingPx = Math.max(ARROW_PX, lengthPx / (MOST_ARROWS * map.zoom));
  let sincePx = spacingPx / 2;
  for (const { x, y, right, down } of steps) {
    if ((sincePx += Math.hypot(right, down)) < spacingPx) continue;
    arrowhead(pen, x - right / 2, y - down / 2, Math.atan2(down, right), "quiet");
    sincePx = 0;
  }
  if (lines.length <= MOST_ARROWS)
    for (const point of lines.flatMap((points) => [points[0], points.at(-1)]))
      dot(pen, ...point, 2.5, "quiet");
  const [[startX, startY], [endX, endY]] = [lines[0][0], lines.at(-1).at(-1)];
  dot(pen, endX, endY, 3, "faint");
  label(pen, "end", endX, endY + 16, "faint", "center");
  dot(pen, startX, startY, 5, "start");
  label(pen, "start", startX, startY - 9, "start", "center");
}

const metresAt = (x, y) => ({
  x: map.x + (x - map.canvas.clientWidth / 2) / pxPerM(),
  y: map.y - (y - map.canvas.clientHeight / 2) / pxPerM(),
});

steer(map.canvas, {
  zoom(factor, x, y) {
    const [fixed, zoom] = [metresAt(x, y), clamp(map.zoom * factor, 0.2, 1000)];
    const shrink = map.zoom / zoom;
    Object.assign(map, {
      zoom,
      x: fixed.x + (map.x - fixed.x) * shrink,
      y: fixed.y + (map.y - fixed.y) * shrink,
    });
  },
  pan: (right, down) => Object.assign(map, { x: map.x - right / pxPerM(), y: map.y + down / pxPerM() }),
  pick(...pixel) {
    const { x, y } = metresAt(...pixel);
    const apartM = (point) => Math.hypot(point.x - x, point.y - y);
    const [thing] = onGround(things).sort((one, other) => apartM(one) - apartM(other));
    if (thing && apartM(thing) < 12 / pxPerM()) return go(addressOfItem("thing", thing));
    let [nearest, nearestM] = [undefined, 30 / pxPerM()];
    for (const position of positionsOnGround()) {
      const distanceM = apartM(pointAt(position));
      if (distanceM <= nearestM) [nearest, nearestM] = [position, distanceM];
    }
    if (nearest !== undefined) goToClipAt(nearest);
  },
  fit: fitMap,
  draw: drawMap,
});

byId("ground").append(...grounds.map((ground) => new Option(ground, ground)));
byId("ground").hidden = !grounds.length;
byId("ground").onchange = (event) => {
  showGround(event.target.value);
  drawMap();
};
map.ground = grounds[0];
