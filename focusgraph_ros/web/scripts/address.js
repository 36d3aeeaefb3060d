// The address says what is shown, such as #clip=3&search=sofa&picture=41. So links, reloads and Back work.

/** The tab, the search, and the selected item with the shots, pins and lines of its details. */
const view = { kind: undefined, query: "", terms: [], item: undefined, shots: [], pins: [], lines: [] };

/** A search goes along only within its tab. */
function addressOf(kind, id = "", { search = kind === view.kind && view.query, picture } = {}) {
  const parts = Object.entries({ search, picture }).filter(([, value]) => value);
  return `#${new URLSearchParams([[kind, id], ...parts])}`;
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const kind = Object.keys(KINDS).find((name) => parts.has(name));
  return {
    kind,
    id: parts.get(kind) ?? "",
    query: parts.get("search") ?? "",
    picture: Number(parts.get("picture")),
  };
}

/** Small steps, such as each letter of a search, replace the address, so that Back skips them. */
function go(address, { replace = false } = {}) {
  if (replace || address === location.hash) history.replaceState(history.state, "", address);
  else history.pushState({ from: location.hash }, "", address);
  return show();
}

/** Each list and each item's details come back scrolled as they were left. */
const scrolls = new Map();

function paintScrolled(node, name, values, build) {
  const isAnother = node.scrollName !== name;
  scrolls.set(node.scrollName, node.scrollTop);
  paint(Object.assign(node, { scrollName: name }), values, build);
  if (isAnother) node.scrollTop = scrolls.get(name) ?? 0;
}
