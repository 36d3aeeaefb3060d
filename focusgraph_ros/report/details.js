// The middle panel: one clip, or one question.

const LONGEST_GAP = 16; // frames
const UNCAPTIONED = {
  open: "Still being recorded.",
  closed: "Not captioned yet.",
  failed: "Captioning failed.",
};
const describe = (clip) => clip.graph?.description ?? UNCAPTIONED[clip.state];
const statusOf = (question) => question.status.replaceAll("_", " ");
const part = (heading, items) => items.length > 0 && [element("h4", heading), items];
const chip = (name, kind = "object", ...more) => button(`.chip.${kind}`, () => search(name), name, more);

function figure(id, ...remarks) {
  const position = positionOf.get(id);
  if (position === undefined) return element("figure", picture(id));
  const caption = element("figcaption", [timeAt(position), `image ${id}`, ...remarks].join(" · "));
  const opener = button("", () => selectClipAt(position), picture(id));
  opener.title = `Frame ${frames.sourceIndex[position]} of its source`;
  return element("figure", opener, caption);
}

function clipDetails(clip) {
  const { objects = [], relations = [], actions = [] } = clip.graph ?? {};
  const node = (name) => chip(name, objects.find((object) => object.name === name)?.kind);
  const objectChip = ({ name, kind, attributes }) =>
    chip(name, kind, attributes.length > 0 && element("small", attributes.join(", ")));
  const events = frames.isEvent.subarray(clip.first, clip.last + 1).filter(Boolean).length;
  const facts = [
    `Session ${holder(runs, clip.first).session}`,
    `${timeAt(clip.first, { withDate: true })} to ${timeAt(clip.last)}`,
    counted(clip.last - clip.first + 1, "frame"),
    counted(events, "event"),
  ];
  return [
    element("h3", `Clip ${clip.id}`),
    element("p.hint", facts.join(" · ")),
    element("p.lead", describe(clip)),
    element(
      "div.gallery",
      clip.shown.map((id) => figure(id)),
    ),
    !clip.shown.length && element("p.hint", `To see it, run: focusgraph frame ${frames.id[clip.first]}`),
    part("Objects", objects.length ? [element("div.chips", objects.map(objectChip))] : []),
    part(
      "Relations",
      relations.map((relation) =>
        element(
          "div.chips",
          node(relation.subject),
          element("span.edge", relation.predicate),
          node(relation.object),
        ),
      ),
    ),
    part(
      "Actions",
      actions.map(({ actor, action }) => element("div.chips", node(actor), action)),
    ),
    part(
      "Notes",
      clip.notes.map((note) => element("p", note)),
    ),
  ];
}

function questionDetails(question) {
  const seconds = Object.values(question.timings_s).reduce((sum, time) => sum + time, 0);
  const facts = [
    `confidence ${question.confidence.toFixed(2)}`,
    `${seconds.toFixed(1)} s`,
    question.degraded && "degraded: from embeddings alone",
    question.unsearched.length > 0 && `${counted(question.unsearched.length, "span")} not searched in full`,
  ];
  const keyframes = question.evidence.map(({ image_id, score }) => figure(image_id, score.toFixed(2)));
  const steps = Object.entries(question.plan).filter(([, value]) => planText(value));
  const plan = steps.map(([name, value]) => [
    element("dt", name.replaceAll("_", " ")),
    element("dd", planText(value)),
  ]);
  return [
    element("h3", question.question),
    element(
      "div.chips",
      element(`span.status.${question.status}`, statusOf(question)),
      element("span.hint", facts.filter(Boolean).join(" · ")),
    ),
    question.answer && element("p.lead", question.answer),
    question.message && element("p", question.message),
    part("Plan", plan.length ? [element("dl", plan)] : []),
    part("Goals", question.goals.map(goalDetails)),
    part(
      "Relevance",
      question.curves.map(([target, scores]) =>
        element("figure", element("figcaption", target), curve(question, scores)),
      ),
    ),
    part("Keyframes", keyframes.length ? [element("div.gallery.small", keyframes)] : []),
  ];
}

/** A part of a plan in words, without what the plan left unset. */
function planText(value) {
  if (Array.isArray(value)) return value.map(planText).filter(Boolean).join("; ");
  if (value === null || value === false || typeof value !== "object")
    return String(value === 0 ? 0 : value || "");
  const entries = Object.entries(value).filter(([, inner]) => planText(inner));
  const said = (inner) => (typeof inner === "object" ? ` (${planText(inner)})` : `: ${inner}`);
  return entries.map(([name, inner]) => name.replaceAll("_", " ") + said(inner)).join(", ");
}

function goalDetails({ target, image_id, pose, position, drivable, message }, index) {
  const where = ({ x, y }) => `x ${x.toFixed(2)} m, y ${y.toFixed(2)} m`;
  const text = element(
    "div",
    element("p", element("b", `${index + 1}. `), target || "Where the robot was"),
    element("p.hint", pose ? `${where(pose)}, yaw ${pose.yaw.toFixed(2)} in ${pose.frame}` : "No pose"),
    position && element("p.hint", `The object: ${where(position)}`),
    element("p.hint", drivable ? "Drivable" : message || "Not drivable"),
  );
  return element("div.goal", figure(image_id), text);
}

/** How likely each frame is to show a target. Long stretches that were not scored are closed up. */
function curve(question, scores) {
  const points = scores
    .filter(([id]) => positionOf.has(id))
    .map(([id, score]) => ({ position: positionOf.get(id), score }));
  points.sort((one, other) => one.position - other.position);
  const canvas = element("canvas.curve");
  if (!points.length) return element("p.hint", "No frame was scored.");
  let length = 0;
  points.forEach((point, index) => {
    const step = point.position - (points[index - 1] ?? point).position;
    Object.assign(point, { isAfterGap: step > LONGEST_GAP, along: (length += Math.min(step, LONGEST_GAP)) });
  });
  const x = ({ along }) => 40 + ((canvas.clientWidth - 50) * along) / (length || 1);
  const y = ({ score }) => 74 - 64 * score;

  canvas.draw = () => {
    const { pen, width } = surface(canvas);
    for (const point of points) {
      if (point.isAfterGap) pen.moveTo(x(point), y(point));
      pen.lineTo(x(point), y(point));
    }
    Object.assign(pen, { strokeStyle: colour("accent"), lineWidth: 1.25 }).stroke();
    for (const score of [0, 0.5, 1]) label(pen, score, 32, y({ score }) + 4, "faint", "right");
    label(pen, timeAt(points[0].position), 40, 90);
    label(pen, timeAt(points.at(-1).position), width - 8, 90, "faint", "right");
    for (const [cited, name] of [
      [question.evidence, "match"],
      [question.goals, "goal"],
    ]) {
      const positions = positionsOf(cited);
      for (const point of points)
        if (positions.includes(point.position)) dot(pen, x(point), y(point), 4, name);
    }
  };
  canvas.onclick = ({ offsetX }) =>
    selectClipAt((points.find((point) => x(point) >= offsetX) ?? points.at(-1)).position);
  return canvas;
}
