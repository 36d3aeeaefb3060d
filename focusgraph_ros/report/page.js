// The list, the search and the selection. Only the rows in sight exist, so a day's clips scroll like a minute's.

const ROW_PX = 76;
const list = byId("list");
const lastSelected = new Map();

function row(item, index) {
  const [pictureId, heading, text] =
    view.tab === clips
      ? [item.shown[0], `${timeAt(item.first)} · clip ${item.id}`, describe(item)]
      : [(item.goals[0] ?? item.evidence[0])?.image_id, statusOf(item), item.question];
  const node = button(
    ".row",
    () => select(item),
    picture(pictureId),
    element("div", element("small", heading), element("p", text)),
  );
  Object.assign(node.style, { top: `${index * ROW_PX}px`, height: `${ROW_PX}px` });
  return Object.assign(node, { ariaCurrent: item === view.selected, tabIndex: -1 });
}

function drawList() {
  const first = Math.max(Math.floor(list.scrollTop / ROW_PX) - 2, 0);
  const inSight = view.listed.slice(first, first + Math.ceil(list.clientHeight / ROW_PX) + 5);
  byId("rows").replaceChildren(...inSight.map((item, offset) => row(item, first + offset)));
}

function drawCanvases() {
  drawTimeline();
  drawMap();
  for (const canvas of document.querySelectorAll(".curve")) canvas.draw();
}

function select(item) {
  view.selected = item;
  lastSelected.set(view.tab, item);
  const [clip, question] = [selectedClip(), selectedQuestion()];
  const nothing = element(
    "p.hint",
    view.tab.length ? "Nothing matches the search." : "This memory is empty.",
  );
  const details = clip ? clipDetails(clip) : question ? questionDetails(question) : [nothing];
  byId("details").replaceChildren(...details.flat(Infinity).filter(Boolean));
  byId("details").scrollTop = 0;

  const top = view.listed.indexOf(item) * ROW_PX;
  list.scrollTop = clamp(list.scrollTop, top + ROW_PX - list.clientHeight, top);
  if (clip && (clip.last < timeline.first || clip.first > timeline.first + timeline.count)) {
    showSpan(clip.first - timeline.count / 2, timeline.count);
  }
  showGround(clip ? groundAt(clip.last) : question?.goals.length ? groundOf(question.goals[0]) : map.ground);
  drawList();
  drawCanvases();
}

/** List the clips or the questions that the search lets through. */
function show(tab, wanted = lastSelected.get(tab)) {
  const query = byId("search").value.trim();
  const listed = matching(tab, query);
  Object.assign(view, { tab, listed, matches: query && tab === clips ? listed : [] });
  byId("clips-tab").ariaPressed = tab === clips;
  byId("questions-tab").ariaPressed = tab === questions;
  byId("count").textContent = (query ? [listed, tab] : [tab])
    .map(({ length }) => length.toLocaleString("en"))
    .join(" of ");
  byId("rows").style.height = `${listed.length * ROW_PX}px`;
  select(listed.includes(wanted) ? wanted : listed[0]);
}

function search(query, tab = clips) {
  byId("search").value = query;
  show(tab);
}

function selectClipAt(position) {
  const clip = holder(clips, position);
  if (!view.listed.includes(clip)) byId("search").value = "";
  show(clips, clip);
}

document.title = `${data.name} · FocusGraph`;
byId("name").textContent = data.name;
byId("totals").textContent = [
  counted(Object.keys(data.sessions).length, "session"),
  `${counted(clips.length, "clip")}, ${clips.filter((clip) => clip.graph).length.toLocaleString("en")} captioned`,
  counted(frameCount, "frame"),
  counted(frames.isEvent.filter(Boolean).length, "event"),
].join(" · ");

byId("search").oninput = () => show(view.tab);
byId("clips-tab").onclick = () => show(clips);
byId("questions-tab").onclick = () => search("", questions);
byId("questions-tab").hidden = !questions.length;
list.onscroll = drawList;
new ResizeObserver(drawList).observe(list);
onresize = drawCanvases;
matchMedia("(prefers-color-scheme: dark)").onchange = drawCanvases;
onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && event.target !== byId("ground")) {
    event.preventDefault();
    select(view.listed[view.listed.indexOf(view.selected) + step] ?? view.selected);
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};
show(questions.length ? questions : clips);
