// Showing what the address says, keeping it fresh, and the keys that change it.

const [PAGE_ROWS, MOST_ROWS] = [60, 5000];
const [list, searchBox] = [byId("list"), byId("search")];
const EXAMPLES = [
  "What have you seen?",
  "Where is the nearest chair?",
  "What has changed?",
  "What can you do?",
];

/** A kind whose items are all at hand. */
const atHand = (items, textsOf) => ({
  find: async (terms, count) => among(await items(), terms, count, textsOf),
  item: async (id) => withId(await items(), id),
});

const KINDS = {
  question: {
    ...{ tab: isLive ? "Ask" : "Questions", row: turnRow, details: questionDetails },
    ...atHand(
      () => turns,
      (turn) => [turn.question, turn.answer, turn.choices],
    ),
    entry: ["Ask", "Ask about what the robot saw"],
    empty: () => [
      element("p.hint", "Ask in your own words, then follow up."),
      element(
        "div.chips",
        EXAMPLES.map((text) => button(text, () => ask(text), ".chip")),
      ),
    ],
  },
  thing: {
    ...{ tab: "Things", row: thingRow, details: thingDetails },
    ...atHand(
      () => memory.things,
      (thing) => [titleOf(thing)],
    ),
    item: async (id) => thingOf(Number(id)) && { ...thingOf(Number(id)), history: await source.history(id) },
  },
  clip: { tab: "Clips", row: clipRow, details: clipDetails, find: source.clips, item: source.clip },
  sign: { tab: "Signs", row: signRow, details: signDetails, find: source.signs, item: source.sign },
  alert: {
    ...{ tab: "Alerts", row: alertRow, details: alertDetails, above: watchList },
    ...atHand(
      () => memory.overview.alerts,
      (alert) => [alert.shot.name],
    ),
    entry: ["Watch", "Tell me when you see …"],
  },
  round: {
    ...{ tab: "Rounds", row: roundRow, details: roundDetails },
    ...atHand(source.rounds, (round) => [round.name, round.findings.map((one) => one.check)]),
  },
};
Object.assign(view, { count: PAGE_ROWS, found: {}, foundClips: [], turn: 0, unseenAlerts: 0 });

/** A report leaves out the tabs that would be empty. */
function tabs() {
  const held = report && {
    question: turns,
    thing: report.things,
    clip: report.clips,
    sign: report.signs,
    alert: report.overview.alerts,
    round: report.rounds,
  };
  const kinds = Object.keys(KINDS).filter((kind) => isLive || held[kind].length);
  return kinds.length ? kinds : ["clip"];
}

async function show() {
  const [address, mine] = [readAddress(), ++view.turn];
  const kind = address.kind ?? tabs()[0];
  const isTalk = isLive && kind === "question";
  const query = isTalk ? "" : address.query;
  const [terms, listName] = [termsOf(query), `${kind} ${query}`];
  if (listName !== list.scrollName) view.count = view.counts?.[listName] ?? PAGE_ROWS;
  const searched = query
    ? [...new Set([kind, ...tabs().filter((one) => !(isLive && one === "question"))])]
    : [kind];
  const find = async (one) => [one, await KINDS[one].find(terms, one === "question" ? Infinity : view.count)];
  const found = Object.fromEntries(await Promise.all(searched.map(find)));
  // New clips would push away the rows that are being read.
  if (
    kind === "clip" &&
    listName === list.scrollName &&
    list.scrollTop > 0 &&
    view.found.clip.rows.length >= view.count
  )
    found.clip = view.found.clip;
  // During an errand the details show what the robot sees.
  const id =
    address.id || (isTalk && memory.robot.errand?.progress ? "" : found[kind].rows.at(isTalk ? -1 : 0)?.id);
  const item = (id && (await KINDS[kind].item(id))) || undefined;
  if (mine !== view.turn) return;

  const follow = JSON.stringify([kind, item?.id, item?.status]) !== view.followed;
  Object.assign(view, { kind, query, terms, found, item, foundClips: (query && found.clip?.rows) || [] });
  view.followed = JSON.stringify([kind, item?.id, item?.status]);
  document.body.dataset.kind = kind;
  document.body.classList.toggle("open", Boolean(address.id));
  drawControls(isTalk);
  drawList(listName, isTalk, follow);
  drawDetails(address.id);
  showPicture(address.picture);
  await Promise.all([showPlan({ follow }), showTimeline({ follow })]).catch(complain);
}

function drawControls(isTalk) {
  if (view.kind === "alert") view.unseenAlerts = 0;
  const counts = tabs().map((kind) =>
    view.query ? view.found[kind]?.count : kind === "alert" && view.unseenAlerts,
  );
  paint(byId("tabs"), [view.kind, view.query, counts], () =>
    tabs().map((kind, index) => {
      const count = counts[index] > 0 && [
        " ",
        element(view.query ? "small" : "small.badge.goal", counts[index].toLocaleString("en")),
      ];
      const node = link("", addressOf(kind, "", { search: view.query }), KINDS[kind].tab, count);
      return Object.assign(node, { id: `${kind}s-tab`, ariaCurrent: kind === view.kind });
    }),
  );
  if (searchBox.value.trim() !== view.query) searchBox.value = view.query;
  const [verb, placeholder] = (isLive && KINDS[view.kind].entry) || [];
  [byId("search-form").hidden, byId("entry").hidden, byId("attach").hidden] = [isTalk, !verb, !isTalk];
  Object.assign(byId("words"), { placeholder, ariaLabel: placeholder });
  byId("send").textContent = verb;
  byId("back").href = addressOf(view.kind);
}

function drawList(name, isTalk, follow) {
  const [{ row, above, empty }, { rows, count }, { lessons, watches }] = [
    KINDS[view.kind],
    view.found[view.kind],
    memory.overview,
  ];
  const more = () =>
    show((view.counts = { ...view.counts, [name]: (view.count = Math.min(2 * view.count, MOST_ROWS)) }));
  const nothing = view.query
    ? `No ${view.kind} has the words “${view.query}”.`
    : `There are no ${view.kind}s yet.`;
  paintScrolled(list, name, [name, rows, count, lessons, watches, memory.robot.canDrive], () => [
    above?.(),
    isLive && view.query && button(`Look for “${view.query}” in the pictures`, askForSearch),
    rows.map(row),
    !count && (isTalk ? empty() : element("p.hint", nothing)),
    count > rows.length &&
      rows.length < MOST_ROWS &&
      button(`Show more of ${count.toLocaleString("en")}`, more),
  ]);
  for (const node of list.querySelectorAll("a[href]")) {
    node.ariaCurrent = node.hash === addressOf(view.kind, view.item?.id);
    if (node.ariaCurrent === "true" && follow && (isTalk || readAddress().id))
      (node.closest(".turn") ?? node).scrollIntoView({ block: "nearest" });
  }
}

function drawDetails(wantedId) {
  const { kind, item, query } = view;
  const values = [
    kind,
    item ?? wantedId,
    query,
    memory.overview.lessons,
    memory.robot.canDrive,
    memory.things.length,
  ];
  paintScrolled(byId("details"), `${kind} ${item?.id}`, values, () => {
    Object.assign(view, { shots: [], pins: [], lines: [] });
    if (item) return KINDS[kind].details(item);
    if (wantedId) return element("p.hint", `There is no ${kind} ${wantedId} here.`);
    const { newest } = memory.overview;
    return newest
      ? [element("h3", "The newest picture"), Object.assign(element("a"), { id: "newest" })]
      : element("p.hint", "This memory is empty.");
  });
  const { newest } = memory.overview;
  if (byId("newest") && newest)
    paint(Object.assign(byId("newest"), { href: addressOf("clip", newest.clip) }), newest, () => [
      picture(newest, { isLarge: true }),
      element("small", timeOf(newest, true)),
    ]);
}

/** Read what has changed, and tell of new alerts. */
async function refresh() {
  const [overview, known] = [await source.overview(), memory.overview?.alerts];
  memory.overview = overview;
  memory.things = await source.things();
  const fresh = overview.alerts.filter((alert) => known && !withId(known, alert.id));
  view.unseenAlerts += fresh.length;
  if (fresh.length) toast(link("", addressOf("alert", fresh[0].id), `Alert: ${fresh[0].shot.name}`));
  document.title = `${overview.name} · FocusGraph`;
  byId("name").textContent = overview.name;
  drawHealth();
  await show();
}

function drawHealth() {
  const { overview, robot, figures, problem } = memory;
  const recording = problem ?? (isLive ? (robot.recording ?? "Not connected to a robot") : "Report");
  const tone = problem ? "goal" : robot.isRecording ? "good" : robot.recording ? "doubt" : "looked";
  const last = overview?.sessions.at(-1);
  const behind =
    figures &&
    [
      [figures.frames_to_embed, "picture"],
      [figures.clips_to_index, "clip"],
    ].filter(([count]) => count);
  const days = figures?.days_until_full;
  const rest = joined(
    !isLive && last && `${timeOf(momentAt(0), true)} to ${timeOf({ session: last.id, ms: last.endMs })}`,
    !isLive && counted(overview.clipCount, "clip"),
    behind &&
      (behind.length
        ? `index behind by ${behind.map((pair) => counted(...pair)).join(" and ")}`
        : "index up to date"),
    typeof days === "number" &&
      `${days < 2 ? duration(864e5 * days) : counted(Math.floor(days), "day")} of disk left`,
  );
  fill(byId("health"), element(`b.${tone}`, `● ${recording.replace(/\.$/, "")}`), rest && ` · ${rest}`);
}

/** An errand's end becomes a turn of the conversation. */
async function readRobot() {
  const before = memory.robot;
  const { errand, canDrive } = (memory.robot = await request("robot"));
  byId("stop").hidden = !(canDrive || errand?.progress);
  paint(byId("errand"), [errand?.progress], () => errand?.progress);
  drawHealth();
  const hasEnded =
    errand?.result &&
    "errand" in before &&
    !(before.errand?.result && before.errand.number === errand.number);
  if (hasEnded) {
    turns.push({ ...errand.result, outcome: errand.outcome, id: turns.length + 1 });
    if (view.kind !== "question") toast(link("", addressOf("question", turns.length), errand.result.answer));
  }
  if (hasEnded || canDrive !== before.canDrive || !errand?.progress !== !before.errand?.progress)
    return show();
  if (JSON.stringify(before) === JSON.stringify(memory.robot) || !memory.overview) return;
  makeMarkers();
  drawPlan();
}

/** Work that is slow is done less often, so the page takes at most a tenth of the robot's time. */
async function keep(work, periodMs) {
  for (;;) {
    const start = performance.now();
    await work().then(
      () => (memory.problem = undefined),
      (error) => (memory.problem = error.message),
    );
    drawHealth();
    await new Promise((wake) =>
      setTimeout(wake, clamp(9 * (performance.now() - start), periodMs, 10 * periodMs)),
    );
  }
}

const askForSearch = () => ask(`Where is the ${view.query.replace(OBJECT, "").trim()}?`);

searchBox.oninput = () =>
  go(addressOf(view.kind, "", { search: searchBox.value.trim() }), {
    replace: Boolean(readAddress().query && searchBox.value),
  });
byId("search-form").onsubmit = (event) => {
  event.preventDefault();
  list.querySelector("a, button")?.focus();
};
new ResizeObserver(() => {
  if (isLive && view.kind === "question" && !readAddress().id) list.scrollTop = list.scrollHeight;
}).observe(list);
onpopstate = () => show();
onunhandledrejection = ({ reason }) => complain(reason);
onclick = (event) => {
  const { hash } = event.target.closest("a[href]") ?? {};
  if (!hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(hash);
};
onkeydown = (event) => {
  const [step, { target }] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], event];
  if (event.altKey && event.code === "KeyS" && !byId("stop").hidden) stopRobot();
  else if (event.defaultPrevented || target.closest("dialog, select")) return;
  else if (step && !target.closest("#details")) {
    const { rows } = view.found[view.kind];
    const next = rows[rows.findIndex(({ id }) => id === view.item?.id) + step];
    if (next) go(addressOf(view.kind, next.id), { replace: true });
  } else if (event.key === "/" && !target.matches("input"))
    (byId("search-form").hidden ? byId("words") : searchBox).focus();
  else return;
  event.preventDefault();
};

if (isLive) {
  await refresh().catch(complain);
  keep(refresh, 2000);
  keep(readRobot, 500);
  keep(async () => (memory.figures = await request("health")), 5000);
} else await refresh();
