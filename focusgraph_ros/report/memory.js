// The data of contents.py, and what every view asks of it.
// A "position" is a frame's place in the order recorded.

const data = JSON.parse(document.getElementById("data").textContent);
const { clips, runs, questions } = data;

function summed(steps) {
  let total = 0;
  return Float64Array.from(steps, (step) => (total += step));
}

const frames = Object.fromEntries(Object.entries(data.frames).map(([name, steps]) => [name, summed(steps)]));
const frameCount = frames.id.length;
const positionOf = new Map(Array.from(frames.id, (id, position) => [id, position]));
runs.forEach((run, index) => (run.last = (runs[index + 1]?.first ?? frameCount) - 1));

/** The clip or run that holds a position. */
function holder(spans, position) {
  let [low, high] = [0, spans.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (spans[middle].first <= position) low = middle;
    else high = middle - 1;
  }
  return spans[low];
}

/** The time on the robot's own clock, whatever the reader's time zone. */
function timeAt(position, { withDate = false } = {}) {
  const session = data.sessions[holder(runs, position).session];
  if (session.isSimulated) return `${(frames.stampMs[position] / 1000).toFixed(1)} s`;
  const local = new Date(frames.stampMs[position] + 1000 * session.offsetS).toISOString();
  return local.slice(withDate ? 0 : 11, 19).replace("T", " ");
}

/** Where the frames that an answer cites are, leaving out any that the memory has lost since. */
function positionsOf(cited) {
  return cited.map((item) => positionOf.get(item.image_id)).filter((position) => position !== undefined);
}

function wordsOf(value) {
  return value && typeof value === "object"
    ? Object.values(value).map(wordsOf).join(" ")
    : String(value ?? "");
}

for (const clip of clips) clip.notes = [];
for (const [id, text] of data.notes) holder(clips, positionOf.get(id)).notes.push(text);
for (const clip of clips) {
  const objects = clip.graph?.objects.map(({ name, kind, attributes }) => [
    name,
    attributes,
    kind !== "object" ? kind : "",
  ]);
  clip.words = wordsOf([{ ...clip.graph, objects }, clip.notes]).toLowerCase();
}
for (const question of questions)
  question.words = wordsOf([question.question, question.answer]).toLowerCase();

/** The clips or questions that hold every word of the query. */
function matching(items, query) {
  const words = query.toLowerCase().split(/\s+/);
  return items.filter((item) => words.every((word) => item.words.includes(word)));
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** What is shown. `selected` is a clip or a question, and `matches` the clips that a search found. */
const view = { tab: clips, listed: clips, matches: [], selected: undefined };
const selectedClip = () => (view.tab === clips ? view.selected : undefined);
const selectedQuestion = () => (view.tab === questions ? view.selected : undefined);
