// The rows and the details of things, clips, signs, alerts and rounds.

const UNCAPTIONED = { open: "Still being recorded.", closed: "Not captioned yet." };
const OUTCOMES = { failed: ["goal", "failed"], not_seen: ["doubt", "not seen"], passed: ["good", "passed"] };
const describe = (clip) => clip.text ?? UNCAPTIONED[clip.state] ?? "Captioning failed.";

const row = (kind, item, shot, heading, text) =>
  link(
    ".row",
    addressOf(kind, item.id),
    picture(shot ?? {}),
    element("div", element("p", marked(text)), element("small", heading)),
  );

function titleOf({ name, isGone, isNew, movedTo, movedFrom }) {
  const change = movedTo ? "moved away" : isGone ? "gone" : movedFrom ? "moved here" : isNew && "new";
  return change ? `${name} (${change})` : name;
}

const thingRow = (thing) =>
  row("thing", thing, thing.shot, `last seen ${timeOf(thing.last)}`, titleOf(thing));

function thingDetails(thing) {
  const { id, name, history } = thing;
  const [shot, before, after] = [
    { ...thing.shot, name, thingId: id },
    thingOf(thing.movedFrom),
    thingOf(thing.movedTo),
  ];
  const other = (one) => one && link("", addressOf("thing", one.id), coordinates(one));
  pin("goal", { ...thing, thingId: id }, titleOf(thing));
  for (const one of [before, after].filter(Boolean)) view.lines.push([thing, one]);
  return [
    element("h2", marked(titleOf(thing))),
    figure(shot, "", { isLarge: true }),
    isLive && element("div.actions", offerToGo([name], thing.confidence, { thing: id }), teaching(shot)),
    facts({
      Sure: percent(thing.confidence),
      Position: coordinates(thing),
      Size: `${thing.sizeM.map((side) => side.toFixed(1)).join(" × ")} m`,
      "Last seen": timeOf(thing.last, true),
      "Moved from": other(before),
      "Moved to": other(after),
    }),
    part(
      "History",
      history.map((one) => figure({ ...one, name, thingId: id }, one.isSeen ? "Seen" : "Not there")),
      "div.gallery.small",
    ),
  ];
}

const shotOf = ({ pictures }, share) => ({ id: pictures[Math.floor(share * pictures.length)] });
const clipRow = (clip) =>
  row("clip", clip, shotOf(clip, 0.5), joined(timeOf(clip), `clip ${clip.id}`), describe(clip));

function clipDetails(clip) {
  const { objects = [], relations = [], actions = [] } = clip.graph ?? {};
  const chip = ({ name, attributes }) =>
    link(
      ".chip",
      addressOf("clip", "", { search: `object: ${name}` }),
      marked(name),
      attributes.length > 0 && element("small", " ", marked(attributes.join(", "))),
    );
  const held = (kind) => clip.holds.filter((one) => one.kind === kind);
  const links = (kind) => held(kind).map((one) => link(".chip", addressOf(kind, one.id), marked(one.text)));
  const sentences = (all) => all.map((one) => element("p", marked(Object.values(one).join(" "))));
  const about = joined(
    timeOf(clip, true),
    duration(clip.endMs - clip.ms),
    `session ${clip.session}`,
    sessionOf(clip)?.robot,
    counted(clip.frameCount, "frame"),
    clip.stillMs >= 1000 && `stood still for ${duration(clip.stillMs)}`,
  );
  for (const shot of clip.shots) pin("viewpoint", shot);
  return [
    element("h2", `Clip ${clip.id}`),
    element("p.hint", about),
    element("p", marked(describe(clip))),
    element(
      "div.gallery",
      clip.shots.map((shot) => figure(shot)),
    ),
    element(
      "div.chips",
      ["‹ Earlier", "Later ›"].map(
        (text, side) =>
          clip.neighbours[side] && link(".chip", addressOf("clip", clip.neighbours[side]), text),
      ),
    ),
    part("Things on the map", links("thing"), "div.chips"),
    part("Objects in the caption", objects.map(chip), "div.chips"),
    part("Relations", sentences(relations), "div"),
    part("Actions", sentences(actions), "div"),
    part("Signs", links("sign"), "div.chips"),
    part(
      "Notes",
      held("note").map((note) => element("p", marked(note.text))),
    ),
  ];
}

const signRow = (sign) => row("sign", sign, sign.shot, timeOf(sign.shot), sign.text);

function signDetails(sign) {
  for (const shot of sign.seen) pin("viewpoint", shot);
  return [
    element("h2", marked(sign.text)),
    figure(sign.shot, "", { isLarge: true }),
    sign.seen.length > 1 &&
      part(
        "Last read in",
        sign.seen.map((shot) => figure(shot)),
        "div.gallery.small",
      ),
  ];
}

const alertRow = (alert) => row("alert", alert, alert.shot, timeOf(alert.shot), alert.shot.name);

function alertDetails({ shot, confidence }) {
  pin("goal", shot, shot.name);
  return [
    element("h2", marked(shot.name)),
    figure(shot, `${percent(confidence)} sure`, { isLarge: true }),
    isLive && element("div.actions", teaching(shot)),
  ];
}

function watchList() {
  const { watches } = memory.overview;
  const chip = (target) =>
    isLive
      ? Object.assign(
          button(`${target} ✕`, () => change("unwatch", { target }), ".chip"),
          { ariaLabel: `Stop watching for ${target}` },
        )
      : element("span.chip", target);
  return watches.length > 0 && element("div.chips", element("span.hint", "Watching for"), watches.map(chip));
}

const worstFirst = (round) =>
  Object.keys(OUTCOMES).flatMap((outcome) => round.findings.filter((one) => one.outcome === outcome));
const checkedAt = (round) => new Date(round.checked_ns / 1e6).toLocaleString("sv");
const roundRow = (round) =>
  row(
    "round",
    round,
    worstFirst(round).find((one) => one.shot)?.shot,
    joined(checkedAt(round), round.summary),
    round.name,
  );

function roundDetails(round) {
  const finding = ({ check, outcome, message, shot, reference }) => {
    const [tone, word] = OUTCOMES[outcome];
    pin(outcome === "failed" ? "goal" : "viewpoint", shot, outcome === "failed" && check);
    return [
      element("p", element(`span.badge.${tone}`, word), " ", element("b", marked(check))),
      message && element("p", message),
      element("div.gallery", shot && figure(shot, "This round"), reference && figure(reference, "Reference")),
    ];
  };
  return [
    element("h2", marked(round.name)),
    element("p.hint", joined(checkedAt(round), round.summary)),
    worstFirst(round).map(finding),
  ];
}
