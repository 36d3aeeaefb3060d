// The timeline: the sessions end to end, as a strip of pictures above their clips. Only what is in sight is read.

const [TILE_PX, TICK_PX, CLIP_PX, LEAST_MS, LONG_STILL_MS] = [72, 150, 8, 10_000, 20_000];
const timeline = { node: byId("timeline"), start: 0, span: Infinity, clips: [], isReading: false };
const shownMs = () => Math.min(timeline.span, wholeMs());
const alongAt = (x) => timeline.start + (x / timeline.node.clientWidth) * shownMs();

function wholeMs() {
  const last = memory.overview.sessions.at(-1);
  return last ? last.alongMs + last.endMs - last.ms + 500 : 1;
}

function showSpan(start, span) {
  timeline.span = span < wholeMs() ? span : Infinity;
  timeline.start = clamp(start, 0, wholeMs() - shownMs());
}

/** It draws at once with the clips that it has, and again when those in sight have come. */
async function showTimeline({ follow = false } = {}) {
  const at = follow && view.shots[0] ? along(view.shots[0]) : timeline.start;
  const isOutside = at < timeline.start || at > timeline.start + shownMs();
  showSpan(isOutside ? at - shownMs() / 2 : timeline.start, timeline.span);
  timeline.node.parentElement.hidden = !memory.overview.clipCount;
  if (!timeline.node.clientWidth) return;
  drawTimeline();
  if (timeline.isReading) return;
  const wanted = () => [
    timeline.start,
    timeline.start + shownMs(),
    Math.ceil(timeline.node.clientWidth / CLIP_PX) || 1,
  ];
  try {
    timeline.isReading = true;
    for (let asked; `${asked}` !== `${wanted()}`; drawTimeline()) {
      const clips = await source.timeline(...(asked = wanted()));
      timeline.clips = clips.filter(sessionOf).sort((one, other) => along(one) - along(other));
    }
  } finally {
    timeline.isReading = false;
  }
}

function drawTimeline() {
  const { node, clips } = timeline;
  const xOf = (moment, ms) => ((along(moment, ms) - timeline.start) / shownMs()) * node.clientWidth;
  const placed = (part, left, right = left) =>
    styled(part, { left: `${left}px`, ...(right > left && { width: `${right - left}px` }) });
  const band = (classes, clip, endMs = clip.endMs ?? clip.ms) =>
    placed(element(`i${classes}`), xOf(clip), xOf(clip, endMs));
  const chosen =
    view.kind === "clip"
      ? [view.item].filter(Boolean)
      : view.shots.filter((shot) => shot.isSeen !== false && !shot.isAside);
  paint(node, [timeline.start, shownMs(), node.clientWidth, clips, view.foundClips, chosen], () => {
    const parts = [];
    let [tileFrom, labelFrom] = [0, 0];
    clips.forEach((clip, index) => {
      // Where not every clip was read, one stands for those up to the next.
      const next = clips[index + 1];
      const endMs =
        next?.session === clip.session
          ? next.ms - next.gapMs
          : Math.max(
              clip.endMs,
              Math.min(sessionOf(clip)?.endMs, clip.ms + (CLIP_PX * shownMs()) / node.clientWidth),
            );
      parts.push(band("", clip, Math.max(endMs, clip.endMs)));
      for (
        let x = Math.max(tileFrom, xOf(clip));
        x < Math.min(xOf(clip, endMs + 500), node.clientWidth);
        x = tileFrom += TILE_PX
      )
        parts.unshift(
          placed(
            picture(
              shotOf(
                clip,
                clamp((x + TILE_PX / 2 - xOf(clip)) / (xOf(clip, endMs + 1) - xOf(clip)), 0, 0.99),
              ),
            ),
            (tileFrom = x),
          ),
        );
      const isNewSession = index > 0 && clips[index - 1].session !== clip.session;
      const text = clip.gapMs
        ? `gap of ${duration(clip.gapMs)}`
        : isNewSession
          ? `session ${clip.session}`
          : clip.stillMs >= LONG_STILL_MS && `still for ${duration(clip.stillMs)}`;
      const x = Math.max(xOf(clip, clip.ms - clip.gapMs), 0);
      if (!text || x < labelFrom) return;
      parts.push(placed(element("small.break", text), x));
      labelFrom = x + TICK_PX;
    });
    for (let x = 0; x < node.clientWidth - TICK_PX / 2 && memory.overview.newest; x += TICK_PX)
      parts.push(placed(element("small", timeOf(momentAt(alongAt(x)), x === 0)), x));
    return [
      parts,
      view.foundClips.map((clip) => band(".found", clip)),
      chosen.map((one) => band(".viewpoint", one)),
    ];
  });
}

steer(timeline.node, {
  zoom(factor, x) {
    const span = Math.max(shownMs() / factor, LEAST_MS);
    showSpan(alongAt(x) - (x / timeline.node.clientWidth) * span, span);
  },
  pan: (right) => showSpan(alongAt(-right), timeline.span),
  pick(x) {
    const clip = timeline.clips.findLast((one) => along(one) <= alongAt(x)) ?? timeline.clips[0];
    if (clip) go(addressOf("clip", clip.id));
  },
  fit: () => showSpan(0, Infinity),
  draw: () => showTimeline().catch(complain),
});
