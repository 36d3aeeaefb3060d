// The details of a question: its answer, its goals, and whether the robot would drive to them.

const statusOf = (question) => question.status.replaceAll("_", " ");
const isDoubtful = ({ confidence }) => confidence < data.minConfidence;
const isReply = (question) => ["answered", "not_seen"].includes(question.status);
const coordinates = ({ x, y }) => `x ${x.toFixed(2)} m, y ${y.toFixed(2)} m`;

/** A probability as a number and a bar. The tick on the bar is the least at which the robot drives. */
function meter(confidence) {
  const bar = element(`span.meter${isDoubtful({ confidence }) ? ".doubtful" : ""}`);
  bar.style.setProperty("--value", `${100 * confidence}%`);
  bar.style.setProperty("--tick", `${100 * data.minConfidence}%`);
  bar.title = `The robot drives at ${data.minConfidence} or more`;
  return element("span.measured", confidence.toFixed(2), bar);
}

const verdict = (refusal) =>
  element(
    `p.verdict${refusal ? ".refused" : ""}`,
    refusal ? `Would not be driven. ${refusal}` : "Would be driven.",
  );

function questionDetails(question) {
  const { answer, message, goals, unsearched } = question;
  const seconds = Object.values(question.timings_s).reduce((sum, time) => sum + time, 0);
  const choice = (text) => element(`span.choice${text === answer ? ".chosen" : ""}`, marked(text));
  const keyframe = ({ image_id, score }) => figure({ image_id }, `score ${score.toFixed(2)}`);
  const plan = Object.entries(question.plan).map(([name, value]) => [
    name.replaceAll("_", " "),
    planText(value),
  ]);
  const goalCards = goals.map((goal, index) => goalDetails(goal, index + 1, goals.length > 1));
  return {
    summary: [
      element("h3", marked(question.question)),
      element(
        "div.chips",
        element(`span.status.${question.status}`, statusOf(question)),
        isReply(question) && element("span.hint", "Confidence ", meter(question.confidence)),
      ),
      answer && element("p.lead", marked(answer)),
      question.choices.length > 0 &&
        element("div.chips", element("span.hint", "Choices"), question.choices.map(choice)),
      message !== answer && message && element("p", message),
      question.degraded &&
        element("p.warning", "Degraded: the MLLM failed or was late, so checks are missing."),
      unsearched.length > 0 &&
        element("p.warning", `${counted(unsearched.length, "span")} of time not searched in full.`),
      element("p.hint", joined(askedAt(question), `answered in ${seconds.toFixed(1)} s`)),
      goals.length > 0 && [verdict(question.refusal), element("div.goals", goalCards)],
    ],
    rest: [
      question.targets.map(targetDetails),
      part("Keyframes given as evidence", question.evidence.map(keyframe), "div.gallery.small"),
      plan.length > 0 && part("How the question was understood", [facts(Object.fromEntries(plan))]),
    ],
  };
}

/** The moment from which "44 seconds ago" counts. */
function askedAt({ askedAtMs }) {
  const newest = positionOf.get(data.newestId);
  if (newest === undefined) return "";
  const time = timeAt(newest, { withDate: true, ms: askedAtMs ?? endMs(newest) });
  return `Asked as of ${time}${askedAtMs === null ? ", the end of the memory" : ""}`;
}

function goalDetails(goal, number, isOneOfSeveral) {
  const { target, image_id, box, pose, position, approach } = goal;
  const posed = (one) =>
    one && `${coordinates(one)}, yaw\u00a0${one.yaw.toFixed(2)}\u00a0rad, in ${one.frame}`;
  const text = element(
    "div",
    element("p", element("b", `Goal ${number}: `), target || "where the robot was"),
    facts({
      Confidence: meter(goal.confidence),
      Position: position && coordinates(position),
      [image_id ? "Seen from" : "Taught at"]: posed(pose) ?? "No pose",
      Approach: posed(approach),
    }),
    isOneOfSeveral && goal.refusal && verdict(goal.refusal),
  );
  return element("div.goal", figure({ image_id, box, name: target }), text);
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
