// The tabs and the list. Only the rows in sight exist, so a day's clips scroll like a minute's.

const ROW_PX = 76;
const list = byId("list");
const lastSelected = {};
const listed = () => view.found[view.kind];

const dateAt = (position) => timeAt(position, { withDate: true }).match(/^\S+-\d\d/)?.[0];
const hasSeveralDates = runs.some(({ last }) => dateAt(last) !== dateAt(0));
const rowTime = (position) => timeAt(position, { withDate: hasSeveralDates });

/** For each kind: a row's picture, its small heading and its text. */
const ROWS = {
  question: (question) => [
    (question.goals[0] ?? question.evidence[0])?.image_id,
    joined(
      statusOf(question),
      isReply(question) && `confidence ${question.confidence.toFixed(2)}`,
      question.degraded && "degraded",
    ),
    question.question,
  ],
  clip: (clip) => [clip.shown[0], joined(rowTime(clip.first), `clip ${clip.id}`), describe(clip)],
  thing: (thing) => [
    thing.views.best.image_id,
    `last seen ${rowTime(positionOf.get(thing.seen.at(-1)))}`,
    `${nameWithChanges(thing)} at ${coordinates(thing)}`,
  ],
  sign: (sign) => [sign.id, rowTime(positionOf.get(sign.id)), sign.text],
};

function row(item, index) {
  const [pictureId, heading, text] = ROWS[view.kind](item);
  const words = element("div", element("small", heading), element("p", marked(text)));
  const node = link(".row", addressOf(view.kind, item), picture(pictureId), words);
  Object.assign(node.style, { top: `${index * ROW_PX}px`, height: `${ROW_PX}px` });
  return Object.assign(node, { ariaCurrent: item === view.selected, tabIndex: -1 });
}

function drawRows() {
  const first = Math.max(Math.floor(list.scrollTop / ROW_PX) - 2, 0);
  const inSight = listed().slice(first, first + Math.ceil(list.clientHeight / ROW_PX) + 5);
  fill(
    byId("rows"),
    inSight.map((item, offset) => row(item, first + offset)),
  );
}

function tab(kind) {
  const found = view.found[kind];
  const address = addressOf(kind, found.includes(lastSelected[kind]) ? lastSelected[kind] : found[0]);
  const node = link("", address, `${kind}s `, element("small", found.length.toLocaleString("en")));
  return Object.assign(node, { id: `${kind}s-tab`, ariaCurrent: kind === view.kind });
}

function drawList() {
  lastSelected[view.kind] = view.selected;
  const kinds = Object.keys(KINDS).filter((kind) => KINDS[kind].length || kind === "clip");
  fill(byId("tabs"), kinds.map(tab));
  byId("rows").style.height = `${listed().length * ROW_PX}px`;
  const top = listed().indexOf(view.selected) * ROW_PX;
  list.scrollTop = clamp(list.scrollTop, top + ROW_PX - list.clientHeight, top);
  drawRows();
}

list.onscroll = drawRows;
new ResizeObserver(drawRows).observe(list);
