// The details of a clip. Details have a summary, and the rest, which a phone shows after the map.

const UNCAPTIONED = {
  open: "Still being recorded.",
  closed: "Not captioned yet.",
  failed: "Captioning failed.",
};
const describe = (clip) => clip.graph?.description ?? UNCAPTIONED[clip.state];
const itemChip = (kind, item, text) => link(".chip", addressOfItem(kind, item), marked(text));

function clipDetails(clip) {
  const { objects = [], relations = [], actions = [] } = clip.graph ?? {};
  const chip = (name, attributes = []) =>
    link(
      `.chip.${objects.find((object) => object.name === name)?.kind ?? "object"}`,
      addressOf("clip", clip, { search: OBJECT + name }),
      marked(name),
      attributes.length > 0 && element("small", marked(attributes.join(", "))),
    );
  const relation = ({ subject, predicate, object }) =>
    element("div.chips", chip(subject), element("span.edge", marked(predicate)), chip(object));
  const sum = (column) => column.subarray(clip.first, clip.last + 1).reduce((total, value) => total + value);
  const about = joined(
    `Session ${holder(runs, clip.first).session}`,
    sessionAt(clip.first).robot,
    spanOf(clip.first, clip.last),
    counted(clip.last - clip.first + 1, "frame"),
    counted(sum(frames.isEvent), "new view"),
    sum(frames.stillMs) >= 1000 && `stood still for ${duration(sum(frames.stillMs) / 1000)}`,
  );
  return {
    summary: [
      element("h3", `Clip ${clip.id}`),
      element("p.hint", about),
      element("p.lead", marked(describe(clip))),
      element(
        "div.gallery",
        clip.shown.map((id) => figure({ image_id: id })),
      ),
      !clip.shown.length && element("p.hint", `To see it, run: focusgraph frame ${frames.id[clip.first]}`),
    ],
    rest: [
      part(
        "Objects",
        objects.map(({ name, attributes }) => chip(name, attributes)),
        "div.chips",
      ),
      part("Relations", relations.map(relation)),
      part(
        "Actions",
        actions.map(({ actor, action }) =>
          element("div.chips", chip(actor), element("span", marked(action))),
        ),
      ),
      part(
        "Things",
        clip.things.map((thing) => itemChip("thing", thing, thing.name)),
        "div.chips",
      ),
      part(
        "Signs",
        clip.signs.map((sign) => itemChip("sign", sign, sign.text)),
        "div.chips",
      ),
      part(
        "Notes",
        clip.notes.map((note) => element("p", marked(note))),
      ),
    ],
  };
}
