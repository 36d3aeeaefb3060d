// What the map draws beside the path: places, things, goals and the selection.

const MOST_LABELS = 200;
for (const thing of things) thing.ground = groundAt(positionOf.get(thing.seen.at(-1)));
const isLocated = (goal) => goal.pose && map.ground === groundOf(goal);

/** A taught place has no frame of its own, so it is found by its coordinates. */
function groundOf({ image_id, pose }) {
  if (positionOf.has(image_id)) return groundAt(positionOf.get(image_id));
  return data.places.find((place) => place.x === pose?.x && place.y === pose?.y)?.ground;
}

/** The points of the selection, each with its ground. The map turns to the ground of the first. */
function selectedPoints() {
  if (selected("thing")) return [view.selected];
  const goals = (selected("question")?.goals ?? []).flatMap((goal) =>
    [goal.approach ?? goal.pose, goal.position]
      .filter(Boolean)
      .map((point) => ({ ...point, ground: groundOf(goal) })),
  );
  const path = selectedPositions().map((position) => ({ ...pointAt(position), ground: groundAt(position) }));
  return (goals.length ? goals : path).filter((point) => point.ground);
}

function drawMarks(pen, pixel) {
  const [clip, question] = [selected("clip"), selected("question")];
  const mark = (position, radius, name) =>
    groundAt(position) === map.ground && dot(pen, ...pixel(pointAt(position)), radius, name);
  for (const place of data.places.filter(({ ground }) => ground === map.ground)) {
    const [x, y] = pixel(place);
    dot(pen, x, y, 3.5, "ink");
    label(pen, place.name, x, y + 16, "ink", "center");
  }
  drawThings(pen, pixel);
  if (clip) {
    drawPaths(pen, pixel, [clip], "accent", 4);
    mark(clip.last, 6, "accent");
  }
  for (const position of positionsOf(selected("sign")?.seen ?? [])) mark(position, 6, "accent");
  for (const position of positionsOf(idsOf(question?.evidence ?? []))) mark(position, 4.5, "match");
  question?.goals.forEach((goal, index) => isLocated(goal) && drawGoal(pen, pixel, goal, index + 1));
}

/** A square each, and hollow if the thing is gone. A label that would cover another is left out. */
function drawThings(pen, pixel) {
  const found = new Set(view.query ? view.found.thing : []);
  const looks = (thing) =>
    thing === view.selected
      ? "accent"
      : found.has(thing)
        ? "match"
        : changesOf(thing).length
          ? "change"
          : "faint";
  const rank = (thing) => ["accent", "match", "change", "faint"].indexOf(looks(thing));
  const ranked = onGround(things).sort((one, other) => rank(one) - rank(other));
  const inks = Object.fromEntries([...new Set(ranked.map(looks))].map((name) => [name, colour(name)]));
  for (const thing of [...ranked].reverse()) {
    const [[x, y], half] = [pixel(thing), thing === view.selected ? 6 : 4];
    Object.assign(pen, { fillStyle: inks[looks(thing)], strokeStyle: inks[looks(thing)], lineWidth: 2 });
    pen[thing.views.emptyAfter ? "strokeRect" : "fillRect"](x - half, y - half, 2 * half, 2 * half);
  }
  // A goal has a label of its own.
  const taken = selected("question")
    ? onGround(selectedPoints())
        .map(pixel)
        .map(([x, y]) => [x - 30, x + 30, y])
    : [];
  for (const thing of ranked.filter(isInView).slice(0, MOST_LABELS)) {
    const [[x, y], text] = [pixel(thing), nameWithChanges(thing)];
    const width = pen.measureText(text).width;
    const left = x + 9 + width < map.canvas.clientWidth ? x + 9 : x - 9 - width;
    if (taken.some(([from, to, at]) => left < to && left + width > from && Math.abs(at - y) < 12)) continue;
    taken.push([left, left + width, y]);
    label(pen, text, left, y + 4, looks(thing));
  }
}

/** Where the robot would stop, and the thing. A doubtful goal has another colour. */
function drawGoal(pen, pixel, goal, number) {
  const [pose, name] = [goal.approach ?? goal.pose, isDoubtful(goal) ? "doubt" : "goal"];
  const [[x, y], [thingX, thingY]] = [pixel(pose), pixel(goal.position ?? pose)];
  if (goal.position) {
    Object.assign(pen, { strokeStyle: colour(name), lineWidth: 1 });
    pen.stroke(new Path2D(`M${x} ${y}L${thingX} ${thingY}`));
    dot(pen, thingX, thingY, 4, name);
  }
  arrowhead(pen, x, y, -pose.yaw, name, "M22 0L8 7V-7Z");
  dot(pen, x, y, 9, name);
  Object.assign(pen, { fillStyle: colour("panel"), textAlign: "center" }).fillText(number, x, y + 4);
  const text = isDoubtful(goal) ? `${goal.target}?` : goal.target;
  const labelY = goal.position && thingY > y ? thingY + 17 : Math.min(thingY - 9, y - 14);
  label(pen, text, thingX, labelY, name, thingX > map.canvas.clientWidth / 2 ? "right" : "left");
}
