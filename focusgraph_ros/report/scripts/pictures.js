// Pictures with their boxes, and the viewer that shows one large.
// A "mark" is { image_id, box, name }. A box is left, top, right and bottom, as shares of the picture.

const viewer = Object.assign(byId("viewer"), { marks: [], closesWithBack: false });

function picture(id) {
  if (!data.pictures[id]) return element("span.picture");
  const src = `data:image/jpeg;base64,${data.pictures[id]}`;
  return Object.assign(element("img.picture"), { src, alt: `Image ${id}` });
}

function boxed(id, marks) {
  const boxes = marks
    .filter(({ box }) => box && data.pictures[id])
    .map(({ box, name }) => {
      const [left, top, right, bottom] = box;
      const side = top > 0.1 ? ".above" : bottom < 0.9 ? ".below" : ""; // so that the name hides nothing
      const node = element(`span.box${side}${left > 0.5 ? ".right" : ""}`, name && element("span", name));
      node.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
      return node;
    });
  return element("span.boxed", picture(id), boxes);
}

/** A picture of the selected item, which opens in the viewer. */
function figure(mark, ...remarks) {
  const [id, position] = [mark.image_id, positionOf.get(mark.image_id)];
  if (position === undefined) return id > 0 && element("p.hint", `Image ${id} is no longer in the memory.`);
  const isAgain = (other) =>
    other.image_id === id && `${other.box}` === `${mark.box}` && other.name === mark.name;
  if (!viewer.marks.some(isAgain)) viewer.marks.push(mark);
  const opener = link("", addressOf(view.kind, view.selected, { picture: id }), boxed(id, [mark]));
  return element(
    "figure",
    opener,
    element("figcaption", joined(timeAt(position), `image ${id}`, ...remarks)),
  );
}

function showPicture(id) {
  const position = positionOf.get(id);
  if (position === undefined) return viewer.close();
  const [clip, marks] = [holder(clips, position), viewer.marks.filter((mark) => mark.image_id === id)];
  const large = boxed(id, marks);
  const image = large.querySelector("img");
  if (image)
    image.onload = () => large.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  const source = `frame ${frames.sourceIndex[position]} of its source`;
  fill(
    viewer,
    large,
    element(
      "div.bar",
      element("span", joined(timeAt(position, { withDate: true }), `image ${id}`, source)),
      link("", addressOfItem("clip", clip), `Open clip ${clip.id}`),
      Object.assign(element("button", "Close"), { onclick: closePicture }),
    ),
    !image && element("p.hint", `The page does not hold this picture. Run: focusgraph frame ${id}`),
  );
  if (!viewer.open) viewer.showModal();
}

function closePicture() {
  if (viewer.closesWithBack) history.back();
  else go(addressOf(view.kind, view.selected), { replace: true });
}

viewer.onclick = (event) => {
  if (event.target === viewer) closePicture();
};
viewer.oncancel = (event) => {
  event.preventDefault();
  closePicture();
};
