// The address says what is shown, such as #clip=3&search=sofa&picture=41. So links, reloads and Back work.

function addressOf(kind, item, { search = view.query, picture } = {}) {
  const parts = Object.entries({ search, picture }).filter(([, value]) => value);
  return `#${new URLSearchParams([[kind, item?.id ?? ""], ...parts])}`;
}

/** The search goes along only if it finds the item. */
const addressOfItem = (kind, item) =>
  addressOf(kind, item, { search: view.found[kind].includes(item) ? view.query : "" });

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const kind = Object.keys(KINDS).find((name) => parts.has(name));
  return {
    kind,
    id: parts.get(kind),
    query: parts.get("search") ?? "",
    picture: Number(parts.get("picture")),
  };
}

/** Small steps, such as each letter of a search, replace the address, so that Back skips them. */
function go(address, { replace = false } = {}) {
  history[replace || address === location.hash ? "replaceState" : "pushState"](null, "", address);
  show();
}

const goToClipAt = (position) => go(addressOfItem("clip", holder(clips, position)));
