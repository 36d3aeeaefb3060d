// Why a target got its sighting: the candidates, and what each check said of them.

const LONGEST_GAP = 16; // frames
const OUTCOMES = {
  chosen: "Chosen",
  seen: "Seen, but not chosen",
  different: "Not the one asked for",
  rejected: "Rejected",
  unlikely: "Unlikely",
};
const IN_CAPTION = { 1: "names it", 2: "names it in that setting" };

function targetDetails(target) {
  const { label, anchorOf, candidates, candidateCount } = target;
  const isFound = candidates[0]?.outcome === "chosen";
  const role = anchorOf === null ? "Target" : `Seen before or after ${anchorOf || "the goal"}`;
  const result = target.isPlace
    ? "A taught place, so nothing was searched."
    : isFound
      ? ["Found, with confidence ", meter(target.confidence)]
      : "Not found.";
  return element(
    "div.target",
    element("h4", `${role}: ${label || "where the robot was"}`),
    facts({ Result: result, Doubt: target.doubt }),
    target.curve.length > 0 &&
      element(
        "figure",
        curve(target),
        element(
          "figcaption",
          "Probability in each searched frame, before any check. Dots are the candidates below.",
        ),
      ),
    element("div.candidates", candidates.map(candidateDetails)),
    candidateCount > candidates.length &&
      element("p.hint", `${counted(candidateCount - candidates.length, "more candidate")} not shown.`),
  );
}

function candidateDetails(candidate) {
  const { match, enlarged, mllm, graph, words } = candidate.clues;
  const score = (value) => value !== undefined && `score ${value.toFixed(1)}`;
  const yes = 1 / (1 + Math.exp(-mllm)); // from log odds
  const unasked = match !== undefined && "not asked";
  const [first, last] = positionsOf(candidate.ends);
  const checks = facts({
    "Its frames": last > first && `${timeAt(first)} to ${timeAt(last, { ms: endMs(last) })}`,
    Probability: meter(candidate.confidence),
    "Picture match": score(match),
    Enlarged: score(enlarged),
    "MLLM check": mllm === undefined ? unasked : `${yes >= 0.5 ? "yes" : "no"} (${yes.toFixed(2)} for yes)`,
    Caption: IN_CAPTION[graph],
    "Words read":
      candidate.words && `“${candidate.words}”${words === undefined ? "" : `, match ${words.toFixed(2)}`}`,
    But: candidate.flaw,
  });
  const outcome = element("b", OUTCOMES[candidate.outcome]);
  return element(`div.candidate.${candidate.outcome}`, figure(candidate), element("div", outcome, checks));
}

/** How likely each frame is to show a target. Long stretches that were not scored are closed up. */
function curve(target) {
  const points = target.curve
    .filter(([id]) => positionOf.has(id))
    .map(([id, score]) => ({ id, position: positionOf.get(id), score }));
  points.sort((one, other) => one.position - other.position);
  const canvas = element("canvas.curve");
  if (!points.length) return undefined;
  let length = 0;
  points.forEach((point, index) => {
    const before = (points[index - 1] ?? point).position;
    const isAfterGap = point.position - before > LONGEST_GAP || holder(runs, point.position).first > before;
    Object.assign(point, { isAfterGap, along: (length += Math.min(point.position - before, LONGEST_GAP)) });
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
    for (const { image_id, outcome } of [...target.candidates].reverse()) {
      const point = points.find(({ id }) => id === image_id);
      if (point) dot(pen, x(point), y(point), 4, { chosen: "goal", seen: "match" }[outcome] ?? "faint");
    }
  };
  canvas.onclick = ({ offsetX }) =>
    goToClipAt((points.find((point) => x(point) >= offsetX) ?? points.at(-1)).position);
  return canvas;
}
