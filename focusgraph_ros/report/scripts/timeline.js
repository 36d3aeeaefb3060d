// The frames from left to right. Gaps, standstills and the time between sessions take no room, and are marked.

const [BARS_TOP, BARS_BOTTOM, TICK_PX, FEWEST_FRAMES] = [15, 54, 170, 32];
const [BREAK_PX, LEAST_STILL_MS] = [8, 5000];
const timeline = { canvas: byId("timeline"), first: 0, count: frameCount };
const timelineX = (position) => ((position - timeline.first) / timeline.count) * timeline.canvas.clientWidth;
const timelinePosition = (x) => timeline.first + (x / timeline.canvas.clientWidth) * timeline.count;

function showSpan(first, count) {
  timeline.count = Math.min(count, frameCount);
  timeline.first = clamp(first, 0, frameCount - timeline.count);
}

/** A zoomed view keeps its scale if it can, and moves only if the selection is outside it. */
function followOnTimeline() {
  const positions = selectedPositions().sort((one, other) => one - other);
  const [first, end] = [positions[0], positions.at(-1) + 1];
  if (!positions.length || (first >= timeline.first && end <= timeline.first + timeline.count)) return;
  const count = Math.max(timeline.count, 1.1 * (end - first));
  showSpan((first + end - count) / 2, count);
}

function drawTimeline() {
  const { pen, width } = surface(timeline.canvas);
  if (!frameCount) return;
  const band = (first, last, top, height) =>
    pen.fillRect(timelineX(first), top, Math.max(timelineX(last + 1) - timelineX(first), 2), height);

  const [clip, question] = [selected("clip"), selected("question")];
  pen.fillStyle = colour("tint");
  if (clip) band(clip.first, clip.last, 0, BARS_BOTTOM + 3);
  drawRetention(pen, width);
  pen.fillStyle = colour("line");
  band(0, frameCount, BARS_BOTTOM + 3, 10);
  pen.fillStyle = colour("match");
  for (const match of foundClips()) band(match.first, match.last, BARS_BOTTOM + 3, 10);
  pen.fillStyle = colour("accent");
  if (clip) band(clip.first, clip.last, BARS_BOTTOM + 3, 10);
  pen.fillStyle = colour("panel");
  if (timeline.count < 3 * width) for (const { first } of clips) band(first, first - 1, BARS_BOTTOM + 3, 10);
  drawTimes(pen, width);
  drawBreaks(pen, width);
  const mark = (ids, name) =>
    positionsOf(ids).forEach((position) => dot(pen, timelineX(position + 0.5), BARS_BOTTOM + 8, 5, name));
  mark(view.selected?.seen ?? [], "accent");
  mark(idsOf(question?.evidence ?? []), "match");
  for (const goal of question?.goals ?? []) mark([goal.image_id], isDoubtful(goal) ? "doubt" : "goal");
}

/** A bar a frame. Where they are too many, a bar is their mean, coloured by their share of events. */
function drawRetention(pen, width) {
  const step = Math.ceil((3 * timeline.count) / width);
  const [quiet, event] = [colour("quiet"), colour("event")];
  const mean = (column, first) => {
    const values = column.subarray(first, first + step);
    return values.reduce((sum, value) => sum + value, 0) / values.length;
  };
  const end = Math.min(timeline.first + timeline.count, frameCount);
  const bars = [];
  for (let first = Math.floor(timeline.first / step) * step; first < end; first += step) {
    bars.push({ first, lost: mean(frames.lostPatches, first) });
  }
  const most = Math.max(1, ...bars.map((bar) => bar.lost));
  for (const { first, lost } of bars) {
    const height = 3 + ((BARS_BOTTOM - BARS_TOP - 3) * lost) / most;
    const [x, barWidth] = [timelineX(first), timelineX(first + step) - timelineX(first) - 1];
    pen.fillStyle = quiet;
    pen.fillRect(x, BARS_BOTTOM, barWidth, -height);
    pen.fillStyle = event;
    pen.fillRect(x, BARS_BOTTOM, barWidth, -height * mean(frames.isEvent, first));
  }
}

function drawTimes(pen, width) {
  let lastDate;
  for (let x = 0; x < width - TICK_PX / 2; x += TICK_PX) {
    const position = Math.floor(timelinePosition(x));
    const [date] = timeAt(position, { withDate: true }).split(" ");
    const time = timeAt(position, { withDate: date !== lastDate });
    lastDate = date;
    pen.fillStyle = colour("quiet");
    pen.fillRect(x, BARS_BOTTOM + 16, 1, 15);
    label(pen, time, x + 5, BARS_BOTTOM + 29);
  }
}

const breaks = runs.flatMap(({ first, session, gapS }, index) => {
  if (gapS) return { at: first, text: `gap of ${duration(gapS)}`, isCut: true };
  return index && session !== runs[index - 1].session
    ? { at: first, text: `session ${session}`, isCut: true }
    : [];
});
frames.stillMs.forEach((ms, position) => {
  if (ms >= LEAST_STILL_MS) breaks.push({ at: position + 0.5, text: `still for ${duration(ms / 1000)}` });
});
breaks.sort((one, other) => one.at - other.at);

/** A gap or a new session cuts the timeline. A standstill is a line on it. */
function drawBreaks(pen, width) {
  const inSight = breaks
    .map((one) => ({ ...one, x: timelineX(one.at) }))
    .filter(({ x }) => x >= 0 && x <= width);
  const cutPx = Math.min(BREAK_PX, width / inSight.length / 8);
  pen.fillStyle = colour("faint");
  for (const { x, isCut } of inSight) {
    if (isCut) pen.clearRect(x - cutPx / 2, 0, cutPx, BARS_BOTTOM + 14);
    pen.fillRect(x - 0.5, 0, 1, isCut ? BARS_TOP : BARS_BOTTOM);
  }
  let freeFrom = 0;
  for (const { x, text } of inSight) {
    const textPx = pen.measureText(text).width;
    const left = x + 4 + textPx < width ? x + 4 : x - 4 - textPx;
    if (left < freeFrom) continue;
    label(pen, text, left, 11, "ink");
    freeFrom = left + textPx + 8;
  }
}

steer(timeline.canvas, {
  zoom(factor, x) {
    const count = clamp(timeline.count / factor, FEWEST_FRAMES, frameCount);
    showSpan(timelinePosition(x) - (x / timeline.canvas.clientWidth) * count, count);
  },
  pan: (right) => showSpan(timelinePosition(-right), timeline.count),
  pick: (x) => goToClipAt(timelinePosition(x)),
  fit: () => showSpan(0, frameCount),
  draw: drawTimeline,
});
