// Where the views get the data of contents.py: from the server, a part at a time, or from the report itself.
// A "shot" is a picture's id with its time, its pose and perhaps a box.

const { report, synonyms } = JSON.parse(byId("data").textContent);
const isLive = !report;

/** What every view needs. `robot` is empty unless the page is connected to one. */
const memory = { overview: undefined, things: [], robot: {} };
const thingOf = (id) => memory.things.find((thing) => thing.id === id);

async function request(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The page's server can't be reached.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const kept = new Map();

/** The server is asked again only when one of those parts of the memory has changed. */
function read(name, parts, values = {}, terms = []) {
  const query = new URLSearchParams([
    ...Object.entries(values),
    ...terms.map((term) => ["term", term.join("|")]),
  ]);
  const [path, revision] = [`${name}?${query}`, `${parts.map((one) => memory.overview.revisions[one])}`];
  if (kept.size > 200) kept.clear();
  if (kept.get(path)?.revision !== revision) {
    kept.set(path, { revision, reply: request(path) });
    kept.get(path).reply.catch(() => kept.delete(path));
  }
  return kept.get(path).reply;
}

const withId = (items, id) => items.find((item) => `${item.id}` === `${id}`);
const ifNumber = (id, get) => /^\d{1,15}$/.test(id) && get();

const SERVER = {
  overview: () => request("overview"),
  things: () => read("things", ["things"]),
  history: (id) => read("history", ["things"], { id }),
  rounds: () => read("rounds", ["rounds"]),
  path: (ground) => read("path", ["clips"], { ground }),
  walls: (ground) => read("walls", ["walls"], { ground }),
  timeline: (start, end, count) => read("timeline", ["clips"], { start, end, count }),
  clips: (terms, count) => read("clips", ["clips", "things", "signs"], { count }, terms),
  clip: (id) => ifNumber(id, () => read("clip", ["clips", "things", "signs"], { id })),
  signs: (terms, count) => read("signs", ["signs"], { count }, terms),
  sign: (id) => ifNumber(id, () => read("sign", ["signs"], { id })),
  picture: (id, isLarge) => `picture?id=${id}${isLarge ? "&large=1" : ""}`,
};

const REPORT = {
  overview: () => report.overview,
  things: () => report.things,
  history: (id) => report.histories[id],
  rounds: () => report.rounds,
  path: (ground) => report.paths[ground],
  walls: (ground) => report.walls[ground],
  timeline(start, end, count) {
    const inSight = report.clips.filter((clip) => along(clip, clip.endMs) >= start && along(clip) <= end);
    return inSight.filter((_, index) => index % Math.ceil(inSight.length / count) === 0);
  },
  clips: (terms, count) =>
    among(report.clips, terms, count, ({ id, text, graph, holds }) => [
      text,
      graph?.objects.map(({ name, kind, attributes }) => [
        [...attributes, name].join(" "),
        kind !== "object" && kind,
      ]),
      [graph?.relations ?? [], graph?.actions ?? []].flat().map((one) => Object.values(one).join(" ")),
      holds.map((one) => one.text),
      turns.map(({ goals }) => goals.map((goal) => goal.shot?.clip === id && goal.target)),
    ]),
  clip: (id) => withId(report.clips, id),
  signs: (terms, count) => among(report.signs, terms, count, (sign) => [sign.text]),
  sign: (id) => withId(report.signs, id),
  picture: (id) => report.pictures[id] && `data:image/jpeg;base64,${report.pictures[id]}`,
};

const source = isLive ? SERVER : REPORT;
