// Showing what the address says, and the search box and keys that change it.

const DETAILS = { question: questionDetails, clip: clipDetails, thing: thingDetails, sign: signDetails };
const searchBox = byId("search");

function drawCanvases() {
  drawTimeline();
  drawMap();
  for (const canvas of document.querySelectorAll(".curve")) canvas.draw();
}

function drawDetails(wantedId) {
  const absent = wantedId ? `This report has no ${view.kind} ${wantedId}.` : "This memory is empty.";
  const nothing = () => ({ summary: view.query && !wantedId ? nothingFound() : element("p.hint", absent) });
  viewer.marks = [];
  const { summary, rest } = view.selected ? DETAILS[view.kind](view.selected) : nothing();
  fill(byId("summary"), summary);
  fill(byId("rest"), rest);
  byId("details").scrollTop = 0;
}

function search(query) {
  if (query !== view.query) Object.assign(view, { query, found: find(query) });
  if (searchBox.value.trim() !== query) searchBox.value = query;
}

/** The wanted kind, if the search found any of it; or else the first kind of which it did. */
const kindToShow = (wanted) =>
  [wanted, ...Object.keys(KINDS)].find((kind) => view.found[kind]?.length) ?? wanted ?? "clip";

let shownAddress;

function show() {
  const { kind, id, query, picture } = readAddress();
  search(query);
  view.kind = kind ?? kindToShow();
  view.selected = id ? KINDS[view.kind].find((item) => `${item.id}` === id) : listed()[0];
  const address = addressOf(view.kind, view.selected ?? { id });
  viewer.closesWithBack = address === shownAddress;
  if (address !== shownAddress) {
    shownAddress = address;
    drawDetails(id);
    drawList();
    followOnTimeline();
    followOnMap();
    drawCanvases();
  }
  showPicture(picture);
}

searchBox.oninput = () => {
  const replace = Boolean(view.query && searchBox.value);
  search(searchBox.value.trim());
  const kind = kindToShow(view.kind);
  go(addressOf(kind, view.found[kind].includes(view.selected) ? view.selected : view.found[kind][0]), {
    replace,
  });
};
// On a phone the details are below the list.
list.onclick = () => requestAnimationFrame(() => byId("summary").scrollIntoView());
onhashchange = show;
onresize = drawCanvases;
matchMedia("(prefers-color-scheme: dark)").onchange = drawCanvases;
onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (viewer.open) return;
  if (step && event.target !== byId("ground")) {
    event.preventDefault();
    const next = listed()[listed().indexOf(view.selected) + step];
    if (next) go(addressOf(view.kind, next), { replace: true });
  } else if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.focus();
  }
};
drawHeader();
show();
