// The frames from left to right. Pauses, and the time between sessions, take no room.

const [BARS_TOP, BARS_BOTTOM, TICK_PX, FEWEST_FRAMES] = [4, 54, 170, 32];
const timeline = { canvas: byId("timeline"), first: 0, count: frameCount };
const timelineX = (position) => ((position - timeline.first) / timeline.count) * timeline.canvas.clientWidth;
const timelinePosition = (x) => timeline.first + (x / timeline.canvas.clientWidth) * timeline.count;

function showSpan(first, count) {
  timeline.count = Math.min(count, frameCount);
  timeline.first = clamp(first, 0, frameCount - timeline.count);
}

function drawTimeline() {
  const { pen, width } = surface(timeline.canvas);
  if (!frameCount) return;
  const band = (first, last, top, height) =>
    pen.fillRect(timelineX(first), top, Math.max(timelineX(last + 1) - timelineX(first), 2), height);

  const [clip, question] = [selectedClip(), selectedQuestion()];
  pen.fillStyle = colour("tint");
  if (clip) band(clip.first, clip.last, 0, BARS_BOTTOM + 3);
  drawRetention(pen, width);
  pen.fillStyle = colour("line");
  band(0, frameCount, BARS_BOTTOM + 3, 10);
  pen.fillStyle = colour("match");
  for (const match of view.matches) band(match.first, match.last, BARS_BOTTOM + 3, 10);
  pen.fillStyle = colour("accent");
  if (clip) band(clip.first, clip.last, BARS_BOTTOM + 3, 10);
  pen.fillStyle = colour("panel");
  if (timeline.count < 3 * width) for (const { first } of clips) band(first, first - 1, BARS_BOTTOM + 3, 10);
  for (const [cited, name] of question
    ? [
        [question.evidence, "match"],
        [question.goals, "goal"],
      ]
    : []) {
    for (const position of positionsOf(cited)) dot(pen, timelineX(position + 0.5), BARS_BOTTOM + 8, 5, name);
  }
  drawTimes(pen, width);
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
  const starts = runs.filter((run, index) => index && run.session !== runs[index - 1].session);
  starts.forEach(({ first, session }, index) => {
    const x = timelineX(first);
    pen.fillStyle = colour("faint");
    pen.fillRect(x, 0, 1, BARS_BOTTOM + 13);
    if (timelineX(starts[index + 1]?.first ?? Infinity) - x > 70) label(pen, `session ${session}`, x + 5, 11);
  });
}

steer(timeline.canvas, {
  zoom(factor, x) {
    const count = clamp(timeline.count / factor, FEWEST_FRAMES, frameCount);
    showSpan(timelinePosition(x) - (x / timeline.canvas.clientWidth) * count, count);
  },
  pan: (right) => showSpan(timelinePosition(-right), timeline.count),
  pick: (x) => selectClipAt(timelinePosition(x)),
  fit: () => showSpan(0, frameCount),
  draw: drawTimeline,
});
