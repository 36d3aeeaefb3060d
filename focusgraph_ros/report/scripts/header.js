// The header: when the memory was recorded, and how much it holds.

function zoneOf({ isSimulated, offsetS }) {
  const offset = new Date(1000 * Math.abs(offsetS)).toISOString().slice(11, 16);
  return isSimulated ? "simulated time" : `UTC${offsetS < 0 ? "−" : "+"}${offset}`;
}

function drawHeader() {
  const [{ recordedS, stillS, pathM }, newest] = [data.totals, positionOf.get(data.newestId)];
  const gaps = runs.filter((run) => run.gapS).length;
  document.title = `${data.name} · FocusGraph`;
  byId("name").textContent = data.name;
  byId("times").textContent =
    newest === undefined
      ? ""
      : joined(
          `${spanOf(0, newest)} (${zoneOf(sessionAt(newest))})`,
          `${duration(recordedS)} recorded${stillS >= 1 ? `, ${duration(stillS)} of it standing still` : ""}`,
          gaps > 0 && counted(gaps, "gap"),
          pathM > 0 && `a path of ${Math.round(pathM).toLocaleString("en")} m`,
        );
  byId("totals").textContent = joined(
    counted(Object.keys(data.sessions).length, "session"),
    `${counted(clips.length, "clip")}, ${clips.filter((clip) => clip.graph).length.toLocaleString("en")} captioned`,
    counted(frameCount, "frame"),
    counted(frames.isEvent.filter(Boolean).length, "new view"),
  );
}
