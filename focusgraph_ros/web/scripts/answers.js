// A question with its answer: as a turn of the conversation, and in detail with its reasons.

const GOAL_HEADINGS = {
  count: "What was counted",
  distance: "What was measured",
  direction: "What was measured",
  size: "What was measured",
};
const isReply = (turn) => ["answered", "not_seen"].includes(turn.status);
const isSure = ({ confidence }) => confidence >= memory.overview.bars.drive;
const asksToGo = (turn) => turn.plan?.may_drive && turn.goals.length > 0;

function statusOf(turn) {
  const tone = turn.status === "answered" ? (isSure(turn) ? ".good" : ".doubt") : "";
  return element(
    "div.chips",
    element(`span.badge${tone}`, turn.outcome ?? turn.status.replaceAll("_", " ")),
    isReply(turn) && turn.confidence > 0 && element("span.hint", `${percent(turn.confidence)} sure`),
  );
}

/** "Yes" and "Go there" speak of the last answer, so only that has their buttons. */
function turnActions(turn) {
  const [isLast, [goal, other]] = [turn === turns.at(-1), turn.goals];
  const isNamed = goal?.target && !other && !turn.example;
  const errand = isNamed
    ? { text: `Go to the ${goal.target}.`, thing: goal.thing_id, image: goal.image_id }
    : isLast && (other ? turn.act === "go" : goal) && { text: "Go there.", conversation };
  return element(
    "div.actions",
    isLast && turn.act === "ask" && ["Yes", "No"].map((word) => button(word, () => ask(word))),
    errand &&
      !turn.outcome &&
      offerToGo(
        turn.goals.map((one) => one.target || "there"),
        turn.confidence,
        errand,
      ),
    goal?.shot && !other && teaching(goal.shot),
  );
}

function turnRow(turn) {
  const shots =
    turn.status === "answered"
      ? turn.goals.length
        ? turn.goals.map((goal) => goal.shot)
        : turn.evidence.slice(0, 1)
      : [];
  const reply = turn.status
    ? [
        element("p", marked(turn.answer || turn.message)),
        shots.length > 0 &&
          element(
            "div.gallery.small",
            shots
              .filter(Boolean)
              .slice(0, 3)
              .map((shot) => picture(shot)),
          ),
        statusOf(turn),
      ]
    : element("p.waiting", "Looking through the memory …");
  const asked = !turn.outcome && element("p.asked", examplePicture(turn.example), marked(turn.question));
  return element(
    "div.turn",
    link("", addressOf("question", turn.id), asked, reply),
    isLive && turn.status && turnActions(turn),
  );
}

function questionDetails(turn) {
  const heading = element("h2", marked(turn.outcome ? "The errand" : turn.question || "Find this"));
  if (!turn.status) return [heading, element("p.waiting", "Looking through the memory …")];
  const { answer, message, goals, choices = [], searches = [] } = turn;
  const [intent, seconds] = [
    turn.plan?.intent,
    Object.values(turn.timings_s ?? {}).reduce((sum, time) => sum + time, 0),
  ];
  const cards = goals.map((goal, index) => goalDetails(goal, goals.length > 1 && index + 1));
  if (["distance", "direction"].includes(intent) && goals.length)
    view.lines.push([turn.from ?? robotPin(), ...goals.map(goalPoint)].slice(-2));
  const weighed = searches.map((search) => searchDetails(search, goals));
  const others = turn.evidence.filter((shot) => !view.shots.some(({ id }) => id === shot.id));
  const isSeen = turn.status === "answered";
  if (!goals.length && isSeen && others.length) pin("viewpoint", others[0]);
  return [
    heading,
    answer && element("p", marked(answer)),
    statusOf(turn),
    choices.length > 0 &&
      element(
        "div.chips",
        choices.map((text) => element(text === answer ? "span.badge.good" : "span.hint", text)),
      ),
    message && !answer?.includes(message) && element("p.note.looked", message),
    turn.degraded && element("p.note.doubt", "The language model failed or was late, so checks are missing."),
    asksToGo(turn) &&
      element(
        `p.note.${turn.refusal ? "doubt" : "good"}`,
        turn.refusal
          ? `Not fit to drive to. ${turn.refusal}`
          : `Fit to drive to, which needs ${percent(memory.overview.bars.drive)}.`,
      ),
    goals.length > 0 && [GOAL_HEADINGS[intent] && element("h3", GOAL_HEADINGS[intent]), cards],
    weighed,
    part(
      isSeen
        ? goals.length
          ? "Other pictures that were looked at"
          : "What it rests on"
        : "Looked at, and not found there",
      others.map((shot, index) => figure({ ...shot, isSeen, isAside: goals.length + index > 0 })),
      "div.gallery.small",
    ),
    element("p.hint", joined(askedAt(turn), seconds > 0 && `answered in ${seconds.toFixed(1)} s`)),
  ];
}

/** The moment from which "44 seconds ago" counts. */
function askedAt({ askedAtMs }) {
  const { newest } = memory.overview;
  if (!newest || memory.robot.recording) return "";
  return askedAtMs
    ? `Asked as of ${timeOf({ ...newest, ms: askedAtMs }, true)}`
    : "Asked as of the end of the memory";
}

const goalPoint = (goal) => ({
  ...(goal.position ?? goal.pose),
  ground: goal.pose && goal.ground,
  thingId: goal.thing_id,
});

/** `number` is for one of several. */
function goalDetails(goal, number) {
  const { target, shot, pose, position, approach } = goal;
  const posed = (one) => one && `${coordinates(one)}, yaw\u00a0${one.yaw.toFixed(2)}`;
  const name = `${number ? `${number}. ` : ""}${target || "where the robot was"}`;
  pin(isSure(goal) ? "goal" : "doubt", goalPoint(goal), name);
  if (position && !number) pin("viewpoint", shot);
  const text = facts({
    What: thingOf(goal.thing_id) ? link("", addressOf("thing", goal.thing_id), name) : name,
    Sure: number && percent(goal.confidence),
    Position: position && coordinates(position),
    [goal.image_id ? "Seen from" : "Named at"]: !position && (posed(pose) ?? "No pose"),
    Approach: !number && posed(approach),
  });
  const shown = shot
    ? figure(shot, "", { isLarge: true })
    : goal.image_id > 0 && element("p.hint", `Image ${goal.image_id} is no longer in the memory.`);
  return number && shown ? element("div.card", shown, text) : [shown, text];
}

/** What else might have been the thing. A goal is not listed again, so each picture has one probability. */
function searchDetails({ label, candidates, count }, goals) {
  const isGoal = (one) =>
    goals.some((goal) => (goal.thing_id ? goal.thing_id === one.thingId : goal.image_id === one.shot.id));
  const cards = candidates.filter((one) => !isGoal(one)).map(candidateDetails);
  const more =
    count > candidates.length &&
    element("p.hint", `And ${count - candidates.length} more, each less likely.`);
  return (
    cards.length > 0 && [
      part(`${goals.length ? "Also considered" : "Considered"} as “${label}”`, cards),
      more,
    ]
  );
}

function candidateDetails({ shot, confidence, holds, isGone, isChecked, rival, words, flaw }) {
  const bar = percent(memory.overview.bars.seen);
  pin(holds ? "viewpoint" : "looked", shot);
  const reasons = [
    `${percent(confidence)} likely; ${bar} counts as seen.`,
    flaw && `But ${flaw}.`,
    rival && !holds && `It looks more like “${rival}”.`,
    words && `It reads “${words}”.`,
    !isChecked && "It was not checked closely.",
  ];
  const outcome = !holds ? "Not it" : isGone ? "Seen, but gone since" : "Seen";
  return element(
    "div.card",
    figure({ ...shot, isSeen: holds }),
    element("p", element("b", outcome), ". ", reasons.filter(Boolean).join(" ")),
  );
}
