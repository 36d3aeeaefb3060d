// The data of contents.py, and what every view asks of it.
// A "position" is a frame's place in the order recorded.

const data = JSON.parse(document.getElementById("data").textContent);
const { clips, runs, things, signs, questions } = data;
questions.forEach((question, index) => (question.id = index + 1));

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

/** Where these frames are, leaving out any that the memory has lost since. */
const positionsOf = (ids) => ids.map((id) => positionOf.get(id)).filter((position) => position !== undefined);
const idsOf = (cited) => cited.map((item) => item.image_id);
const clipsOf = (ids) => [...new Set(positionsOf(ids).map((position) => holder(clips, position)))];
const sessionAt = (position) => data.sessions[holder(runs, position).session];
const endMs = (position) => frames.stampMs[position] + frames.stillMs[position];

for (const clip of clips) Object.assign(clip, { notes: [], things: [], signs: [] });
for (const [id, text] of data.notes) holder(clips, positionOf.get(id)).notes.push(text);
for (const thing of things) for (const clip of clipsOf(thing.seen)) clip.things.push(thing);
for (const sign of signs) for (const clip of clipsOf(sign.seen)) clip.signs.push(sign);

/** The time on the robot's own clock, whatever the reader's time zone. */
function timeAt(position, { withDate = false, ms = frames.stampMs[position] } = {}) {
  const session = sessionAt(position);
  if (session.isSimulated) return `${(ms / 1000).toFixed(1)} s`;
  const local = new Date(ms + 1000 * session.offsetS).toISOString();
  return local.slice(withDate ? 0 : 11, 19).replace("T", " ");
}

/** From a frame's stamp until the view of another has ended. The end has a date only if it is another. */
function spanOf(first, last) {
  const start = timeAt(first, { withDate: true });
  const end = timeAt(last, { withDate: true, ms: endMs(last) });
  return `${start} to ${end.replace(/^\S+-\d\d /, (date) => (start.startsWith(date) ? "" : date))}`;
}

function duration(seconds) {
  const whole = Math.round(seconds);
  const parts = { d: whole / 86400, h: (whole / 3600) % 24, min: (whole / 60) % 60, s: whole % 60 };
  const said = Object.entries(parts).filter(([, count]) => count >= 1);
  return (
    said
      .slice(0, 2)
      .map(([unit, count]) => `${Math.floor(count)} ${unit}`)
      .join(" ") || "0 s"
  );
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const joined = (...facts) => facts.filter(Boolean).join(" · ");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The items of each tab of the list. */
const KINDS = { question: questions, clip: clips, thing: things, sign: signs };

/** What is shown: the tab, its selected item, the search, and the items of each kind that it found. */
const view = { kind: undefined, selected: undefined, query: "", found: KINDS };
const selected = (kind) => (view.kind === kind ? view.selected : undefined);
const foundClips = () => (view.query ? view.found.clip : []);

/** The frames that matter most to the selection. The timeline and the map keep them in view. */
function selectedPositions() {
  const [clip, question] = [selected("clip"), selected("question")];
  if (clip) return [clip.last, clip.first];
  if (question) return positionsOf(idsOf(question.goals.length ? question.goals : question.evidence));
  return positionsOf(view.selected?.seen ?? []);
}
