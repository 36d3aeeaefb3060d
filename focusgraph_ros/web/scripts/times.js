// Times, on the robot's own clock whatever the reader's time zone. A "moment" is anything with a session and ms.

const sessionOf = (moment) => memory.overview.sessions.find(({ id }) => id === moment.session);

/** How far into the timeline it is, where the sessions lie end to end. */
const along = (moment, ms = moment.ms) => sessionOf(moment)?.alongMs + ms - sessionOf(moment)?.ms;

function momentAt(alongMs) {
  const session = memory.overview.sessions.findLast((one) => one.alongMs <= alongMs);
  return { session: session.id, ms: session.ms + alongMs - session.alongMs };
}

const dateAndTime = (moment) =>
  new Date(moment.ms + 1000 * (sessionOf(moment)?.offsetS ?? 0)).toISOString().slice(0, 19).split("T");

/** The date is left out if the memory has no other. */
function timeOf(moment, withDate = false) {
  if (sessionOf(moment)?.clock === "simulated") return `${(moment.ms / 1000).toFixed(1)} s`;
  const [[date, time], { sessions, newest }] = [dateAndTime(moment), memory.overview];
  const ends = newest ? [momentAt(sessions[0].alongMs), newest] : [];
  return withDate || ends.some((end) => dateAndTime(end)[0] !== date) ? `${date} ${time}` : time;
}

function duration(ms) {
  const whole = Math.round(ms / 1000);
  const parts = { d: whole / 86400, h: (whole / 3600) % 24, min: (whole / 60) % 60, s: whole % 60 };
  const said = Object.entries(parts).flatMap(([unit, count]) =>
    count >= 1 ? `${Math.floor(count)} ${unit}` : [],
  );
  return said.slice(0, 2).join(" ") || "0 s";
}
