// The path from above, x to the right and y up. Poses share a picture only if they share a ground: one map.

const MARGIN_PX = 36;
const FINEST_PX = 3;
const STROKE_POINTS = 64; // a long path that crosses itself is far slower to draw than its pieces
const grounds = [...new Set(runs.map((run) => run.ground).filter(Boolean))];
const map = { canvas: byId("map"), ground: undefined, x: 0, y: 0, width: 1, height: 1, zoom: 1, pxPerM: 1 };
const groundAt = (position) => holder(runs, position)?.ground;
const pointAt = (position) => ({ x: frames.xCm[position] / 100, y: frames.yCm[position] / 100 });
const isLocated = (goal) => goal.pose && map.ground === groundOf(goal);

/** A taught place has no frame of its own, so it is found by its coordinates. */
function groundOf({ image_id, pose }) {
  if (positionOf.has(image_id)) return groundAt(positionOf.get(image_id));
  return data.places.find((place) => place.x === pose?.x && place.y === pose?.y)?.ground;
}

function* positionsOnGround() {
  for (const { first, last } of runs.filter((run) => run.ground && run.ground === map.ground)) {
    for (let position = first; position <= last; position++) yield position;
  }
}

function fitMap() {
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  const objects = (selectedQuestion()?.goals ?? [])
    .filter(isLocated)
    .map((goal) => goal.position ?? goal.pose);
  for (const { x, y } of [...Array.from(positionsOnGround(), pointAt), ...objects]) {
    [left, right, bottom, top] = [
      Math.min(left, x),
      Math.max(right, x),
      Math.min(bottom, y),
      Math.max(top, y),
    ];
  }
  const [width, height] = [Math.max(right - left, 1), Math.max(top - bottom, 1)];
  Object.assign(map, { x: (left + right) / 2, y: (bottom + top) / 2, width, height, zoom: 1 });
}

/** Turn to a ground. A view that the reader has zoomed stays as it is while the ground does. */
function showGround(ground) {
  if (!grounds.includes(ground) || (ground === map.ground && map.zoom !== 1)) return;
  map.ground = byId("ground").value = ground;
  fitMap();
}

function drawMap() {
  const { pen, width, height } = surface(map.canvas);
  if (!map.ground) return label(pen, "No poses were recorded.", width / 2, height / 2, "faint", "center");
  const fitting = Math.min((width - 2 * MARGIN_PX) / map.width, (height - 2 * MARGIN_PX) / map.height);
  map.pxPerM = map.zoom * Math.max(fitting, 1e-9);
  const pixel = ({ x, y }) => [width / 2 + (x - map.x) * map.pxPerM, height / 2 - (y - map.y) * map.pxPerM];
  const [clip, question] = [selectedClip(), selectedQuestion()];
  const mark = (position, radius, name) =>
    groundAt(position) === map.ground && dot(pen, ...pixel(pointAt(position)), radius, name);

  drawGrid(pen, width, height, pixel);
  drawPaths(pen, pixel, runs, "quiet", 1.5);
  drawPaths(pen, pixel, view.matches, "match", 3);
  for (const place of data.places.filter(({ ground }) => ground === map.ground)) {
    const [x, y] = pixel(place);
    dot(pen, x, y, 3.5, "ink");
    label(pen, place.name, x, y + 16, "ink", "center");
  }
  if (clip) {
    drawPaths(pen, pixel, [clip], "accent", 4);
    mark(clip.last, 6, "accent");
  }
  for (const position of positionsOf(question?.evidence ?? [])) mark(position, 4.5, "match");
  question?.goals.forEach((goal, index) => isLocated(goal) && drawGoal(pen, pixel, goal, index + 1));
}

function drawGrid(pen, width, height, pixel) {
  const decade = 10 ** Math.floor(Math.log10(40 / map.pxPerM));
  const stepM = [1, 2, 5, 10].map((step) => step * decade).find((step) => step * map.pxPerM >= 40);
  const [stepPx, [originX, originY]] = [stepM * map.pxPerM, pixel({ x: 0, y: 0 })];
  pen.fillStyle = colour("line");
  for (let x = originX % stepPx; x < width; x += stepPx) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = originY % stepPx; y < height; y += stepPx) pen.fillRect(0, Math.round(y), width, 1);
  pen.fillStyle = colour("faint");
  pen.fillRect(14, height - 14, stepPx, 2);
  label(pen, `${Number(stepM.toPrecision(1))} m`, 14, height - 20);
}

/** The paths of clips or runs, each up to the frame after it where the run goes on. */
function drawPaths(pen, pixel, spans, name, lineWidth) {
  Object.assign(pen, { strokeStyle: colour(name), lineWidth });
  for (const { first, last } of spans) {
    const end = Math.min(last + 1, holder(runs, last).last);
    const points = [];
    for (let position = first; position <= end; position++) {
      if (groundAt(position) !== map.ground) continue;
      const [x, y] = pixel(pointAt(position));
      const [lastX, lastY] = points.at(-1) ?? [Infinity, Infinity];
      if (position === end || Math.hypot(x - lastX, y - lastY) >= FINEST_PX) points.push([x, y]);
    }
    for (let start = 0; start < points.length; start += STROKE_POINTS) {
      pen.beginPath();
      for (const [x, y] of points.slice(start, start + STROKE_POINTS + 1)) pen.lineTo(x, y);
      pen.stroke();
    }
  }
}

function drawGoal(pen, pixel, { pose, position, target }, number) {
  const [x, y] = pixel(pose);
  if (position) {
    const [objectX, objectY] = pixel(position);
    Object.assign(pen, { strokeStyle: colour("goal"), lineWidth: 1 });
    pen.stroke(new Path2D(`M${x} ${y}L${objectX} ${objectY}`));
    dot(pen, objectX, objectY, 4, "goal");
    label(pen, target, objectX, objectY - 9, "goal", objectX > map.canvas.clientWidth / 2 ? "right" : "left");
  }
  pen.save();
  pen.translate(x, y);
  pen.rotate(-pose.yaw);
  pen.fillStyle = colour("goal");
  pen.fill(new Path2D("M22 0L8 7V-7Z"));
  pen.restore();
  dot(pen, x, y, 9, "goal");
  Object.assign(pen, { fillStyle: colour("panel"), textAlign: "center" });
  pen.fillText(number, x, y + 4);
}

const metresAt = (x, y) => ({
  x: map.x + (x - map.canvas.clientWidth / 2) / map.pxPerM,
  y: map.y - (y - map.canvas.clientHeight / 2) / map.pxPerM,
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
  pan: (right, down) => Object.assign(map, { x: map.x - right / map.pxPerM, y: map.y + down / map.pxPerM }),
  pick(...pixel) {
    const { x, y } = metresAt(...pixel);
    let [nearest, nearestM] = [undefined, 30 / map.pxPerM];
    for (const position of positionsOnGround()) {
      const distanceM = Math.hypot(pointAt(position).x - x, pointAt(position).y - y);
      if (distanceM <= nearestM) [nearest, nearestM] = [position, distanceM];
    }
    if (nearest !== undefined) selectClipAt(nearest);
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
showGround(grounds[0]);
