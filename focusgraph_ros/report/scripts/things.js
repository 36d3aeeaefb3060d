// The details of a thing and of a sign. Both were seen in several frames.

const MOST_LINKS = 60;
const ROLES = {
  emptyBefore: "Before: its place was empty",
  first: "First seen",
  last: "Last seen",
  emptyAfter: "After: its place was empty",
};

/** "new" if its place was seen empty before it, and "gone" if it was since. */
const changesOf = ({ views }) => [views.emptyBefore && "new", views.emptyAfter && "gone"].filter(Boolean);
const nameWithChanges = (thing) =>
  changesOf(thing).length ? `${thing.name} (${changesOf(thing).join(", then ")})` : thing.name;

function thingDetails(thing) {
  const { name, views } = thing;
  const when = (role) => views[role] && timeAt(positionOf.get(views[role].image_id), { withDate: true });
  const roles = Object.keys(ROLES).filter((role) => views[role]);
  const story = (role) =>
    figure({ ...views[role], name: role.startsWith("empty") ? `no ${name}` : name }, ROLES[role]);
  return {
    summary: [
      element("h3", marked(nameWithChanges(thing))),
      element(
        "div.goal",
        figure({ ...views.best, name }),
        facts({
          Confidence: meter(thing.confidence),
          Position: coordinates(thing),
          Size: `${thing.sizeM.map((side) => side.toFixed(1)).join(" × ")} m`,
          "Not there yet": when("emptyBefore"),
          "First seen": when("first"),
          "Last seen": when("last"),
          "Gone by": when("emptyAfter"),
        }),
      ),
    ],
    rest: [
      part(changesOf(thing).length ? "What changed" : "Views", roles.map(story), "div.gallery"),
      seenIn(thing.seen),
    ],
  };
}

/** Links to the clips that hold these frames. */
function seenIn(ids) {
  const holders = clipsOf(ids);
  const chips = holders
    .slice(-MOST_LINKS)
    .map((clip) => itemChip("clip", clip, `${timeAt(clip.first)} · clip ${clip.id}`));
  const heading = `Seen in ${counted(holders.length, "clip")}`;
  return part(
    holders.length > MOST_LINKS ? `${heading}; the last ${MOST_LINKS}` : heading,
    chips,
    "div.chips",
  );
}

function signDetails(sign) {
  return {
    summary: [
      element("h3", marked(sign.text)),
      element("p.hint", `Writing that was read in a picture, with a confidence of ${sign.score.toFixed(2)}`),
      figure({ image_id: sign.id, box: sign.box }),
    ],
    rest: seenIn(sign.seen),
  };
}
