// The floor plan, x to the right and y up. A "pin" is { x, y, ground, kind } and perhaps a label and an address.

const [FILLED, LETTER_PX, REACH_PX] = [0.88, 6.6, 20];
const LEGEND = {
  goal: "the answer",
  doubt: "unsure",
  robot: "robot",
  heading: "going to",
  place: "named place",
  found: "search result",
  viewpoint: "seen from",
  looked: "looked, not found",
  new: "new",
  thing: "thing",
  gone: "gone",
}; // in the order in which their labels get room
const plan = {
  node: byId("plan"),
  ground: undefined,
  path: [],
  walls: null,
  markers: [],
  x: 0,
  y: 0,
  zoom: 1,
};
Object.assign(plan, { width: 1, height: 1, isFitted: true });
const onGround = (points) => points.filter(({ ground }) => ground && ground === plan.ground);
const pin = (kind, point, label) => point?.ground && view.pins.push({ ...point, kind, label });
const robotPin = () => ({ ...memory.overview.newest, ...memory.robot.pose, kind: "robot" });

function pxPerM() {
  const sides = [plan.node.clientWidth / plan.width, plan.node.clientHeight / plan.height];
  return FILLED * plan.zoom * Math.max(Math.min(...sides), 1e-9);
}

const metresAt = (x, y) => ({
  x: plan.x + (x - plan.node.clientWidth / 2) / pxPerM(),
  y: plan.y - (y - plan.node.clientHeight / 2) / pxPerM(),
});

function fitPlan() {
  const points = [
    plan.path.flatMap((line) => line.points),
    plan.walls?.corners ?? [],
    plan.markers.map(({ x, y }) => [x, y]),
  ].flat();
  const bounds = (axis) =>
    [Math.min, Math.max].map((outer) =>
      points.reduce((most, point) => outer(most, point[axis]), points[0]?.[axis] ?? 0),
    );
  const [[left, right], [bottom, top]] = [bounds(0), bounds(1)];
  Object.assign(plan, { x: (left + right) / 2, y: (bottom + top) / 2, zoom: 1, isFitted: true });
  Object.assign(plan, { width: Math.max(right - left, 2), height: Math.max(top - bottom, 2) });
}

/** The plan turns to a new selection's ground. Once zoomed, it moves only if the selection is out of sight. */
async function showPlan({ follow = false } = {}) {
  const [{ grounds, newest }, [first]] = [memory.overview, view.pins];
  const ground = [follow && first?.ground, plan.ground, newest?.ground, grounds[0]].find((one) =>
    grounds.includes(one),
  );
  if (ground !== plan.ground) Object.assign(plan, { ground, isFitted: true });
  const [path, walls] = ground ? await Promise.all([source.path(ground), source.walls(ground)]) : [[], null];
  if (ground !== plan.ground) return;
  paint(byId("ground"), grounds, () => grounds.map((name) => new Option(name, name)));
  Object.assign(byId("ground"), { value: ground, hidden: grounds.length < 2 });
  if (walls !== plan.walls) drawWalls(walls);
  Object.assign(plan, { path, walls });
  const ofClips = (clips) => path.filter((line) => clips.has(line.clip)).map((line) => line.points);
  const lines = {
    path: path.map((line) => line.points),
    "found-path": ofClips(new Set(view.foundClips.map((clip) => clip.id))),
    "chosen-path": ofClips(new Set([view.kind === "clip" && view.item?.id])),
    ruler: view.lines
      .filter((ends) => onGround(ends).length === 2)
      .map((ends) => ends.map(({ x, y }) => [x, y])),
  };
  for (const [id, all] of Object.entries(lines))
    byId(id).setAttribute("d", all.map((points) => `M${points.join("L")}h0`).join(""));
  makeMarkers();
  const corner = metresAt(0, 0);
  if (plan.isFitted) fitPlan();
  else if (
    follow &&
    first &&
    (Math.abs(first.x - plan.x) > plan.x - corner.x || Math.abs(first.y - plan.y) > corner.y - plan.y)
  )
    Object.assign(plan, { x: first.x, y: first.y });
  drawPlan();
}

function drawWalls(walls) {
  const image = styled(byId("walls"), { display: walls ? "block" : "none" });
  if (!walls) return;
  const [href, [width, height]] = [`data:image/png;base64,${walls.png}`, walls.sizeM];
  const transform = `translate(${walls.corners[0]}) rotate(${(180 * walls.yaw) / Math.PI})`;
  for (const [name, value] of Object.entries({ href, width, height, transform }))
    image.setAttribute(name, value);
}

function makeMarkers() {
  const found = new Set(view.query ? view.found.thing?.rows : []);
  const kindOf = (thing) =>
    found.has(thing) ? "found" : thing.isGone ? "gone" : thing.isNew ? "new" : "thing";
  const things = memory.things.filter((thing) => !view.pins.some(({ thingId }) => thingId === thing.id));
  const pins = onGround([
    ...view.pins,
    robotPin(),
    ...(memory.robot.errand?.heading
      ? [{ ...robotPin(), ...memory.robot.errand.heading, kind: "heading" }]
      : []),
    ...memory.overview.places.map((place) => ({ ...place, kind: "place", label: place.name })),
    ...things.map((thing) => ({ ...thing, kind: kindOf(thing), label: thing.name, thingId: thing.id })),
  ]);
  const kinds = Object.keys(LEGEND).filter((kind) => pins.some((one) => one.kind === kind));
  pins.sort((one, other) => kinds.indexOf(one.kind) - kinds.indexOf(other.kind));
  paint(
    byId("markers"),
    pins.map(({ kind, label, thingId }) => [kind, label, thingId]),
    () =>
      pins
        .map(({ kind, label, thingId }) => {
          const node = element(
            `${kind === "place" && isLive ? "button" : "a"}.marker.${kind}`,
            element("i"),
            label && element("span", label),
          );
          if (thingId)
            Object.assign(node, { href: addressOf("thing", thingId, { search: "" }), tabIndex: -1 });
          if (kind === "place" && isLive) node.onclick = () => unnamePlace(label);
          return node;
        })
        .reverse(),
  );
  plan.markers = pins;
  const hint = !plan.ground
    ? "No poses were recorded."
    : isLive && !kinds.includes("place") && "Click a spot to name it.";
  const names = { ...LEGEND, goal: view.kind === "question" ? LEGEND.goal : "selected" };
  fill(
    byId("legend"),
    kinds.map((kind) => element(`li.key.${kind}`, element("i"), names[kind])),
    hint && element("li", hint),
  );
}

/** A label goes to the right, or else to the left, or is left out where it would cover another. */
function drawPlan() {
  const [scale, corner, { clientWidth, clientHeight }] = [pxPerM(), metresAt(0, 0), plan.node];
  const box = [corner.x, -corner.y, clientWidth / scale, clientHeight / scale];
  plan.node.querySelector("svg").setAttribute("viewBox", box.join(" "));
  styled(byId("walls"), { "image-rendering": scale * plan.walls?.cellM > 1.5 ? "pixelated" : "auto" });
  const [nodes, taken] = [[...byId("markers").children].reverse(), []];
  plan.markers.forEach((marker, index) => {
    const [x, y] = [(marker.x - corner.x) * scale, (corner.y - marker.y) * scale];
    const node = Object.assign(nodes[index], {
      hidden: x < 0 || y < 0 || x > clientWidth || y > clientHeight,
    });
    if (node.hidden) return;
    const width = 12 + LETTER_PX * (marker.label?.length ?? 0);
    const isFree = (from) =>
      from > 0 &&
      from + width < clientWidth &&
      !taken.some(([start, end, at]) => from < end && from + width > start && Math.abs(at - y) < 14);
    const left = [x, x - width].find(isFree) ?? (marker.kind === "goal" ? x : undefined);
    if (left !== undefined) taken.push([left - 8, left + width, y]);
    node.classList.toggle("crowded", left === undefined);
    node.classList.toggle("left", left < x);
    styled(node, { left: `${x}px`, top: `${y}px`, "--yaw": `${marker.yaw ?? 0}rad` });
  });
  const decade = 10 ** Math.floor(Math.log10(40 / scale));
  const stepM = [1, 2, 5, 10].map((step) => step * decade).find((step) => step * scale >= 40);
  fill(styled(byId("scale"), { width: `${stepM * scale}px` }), `${Number(stepM.toPrecision(1))} m`);
  byId("scale").hidden = !plan.ground;
}

/** From a spot to the nearest point of a straight piece of the path. */
function apartM({ x, y }, [fromX, fromY], [toX, toY]) {
  const [right, up] = [toX - fromX, toY - fromY];
  const share = clamp(((x - fromX) * right + (y - fromY) * up) / (right ** 2 + up ** 2 || 1), 0, 1);
  return Math.hypot(fromX + share * right - x, fromY + share * up - y);
}

steer(plan.node, {
  zoom(factor, x, y) {
    const [fixed, zoom] = [metresAt(x, y), clamp(plan.zoom * factor, 0.2, 1000)];
    const towards = (axis) => fixed[axis] + ((plan[axis] - fixed[axis]) * plan.zoom) / zoom;
    Object.assign(plan, { x: towards("x"), y: towards("y"), zoom, isFitted: false });
  },
  pan: (right, down) =>
    Object.assign(plan, { x: plan.x - right / pxPerM(), y: plan.y + down / pxPerM(), isFitted: false }),
  pick(...pixel) {
    const spot = metresAt(...pixel);
    let [clip, nearestM] = [undefined, REACH_PX / pxPerM()];
    for (const line of plan.path) {
      const distanceM = Math.min(
        ...line.points.map((end, index) => apartM(spot, line.points[index - 1] ?? end, end)),
      );
      if (distanceM <= nearestM) [clip, nearestM] = [line.clip, distanceM];
    }
    const address = clip && memory.overview.clipCount > 0 && addressOf("clip", clip);
    if (isLive && plan.ground) nameSpot(spot, address);
    else if (address) go(address);
  },
  fit: fitPlan,
  draw: drawPlan,
});

byId("ground").onchange = ({ target }) => {
  Object.assign(plan, { ground: target.value, isFitted: true });
  showPlan().catch(complain);
};
