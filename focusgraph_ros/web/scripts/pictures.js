// Pictures with their boxes, and the viewer that shows one large.
// A box is left, top, right and bottom, as shares of the picture.

const MOST_ZOOM = 3;
const viewer = byId("viewer");

/** Outside the viewer, a picture is zoomed in on a small box. A thing that is not there gets a dashed box. */
function picture({ id, box, isSeen = true }, { isLarge = false, isWhole = false } = {}) {
  const [left, top, right, bottom] = (!isWhole && box) || [0, 0, 1, 1];
  const zoom = clamp(0.4 / Math.max(right - left, bottom - top), 1, MOST_ZOOM);
  const shift = (low, high) => `${-100 * clamp((low + high) / 2, 0.5 / zoom, 1 - 0.5 / zoom)}%`;
  const [frame, src] = [element("span.frame"), id && source.picture(id, isLarge || zoom > 1)];
  const absent = () =>
    fill(frame, isLarge && element("span.hint", `No picture. Try: focusgraph frame ${id}`));
  const image = Object.assign(element("img"), { loading: "lazy", alt: `Image ${id}`, onerror: absent });
  image.onload = () => {
    const ratio = image.naturalWidth / image.naturalHeight;
    styled(isWhole ? viewer : frame, { "--ratio": ratio });
    if (!document.body.style.length) styled(document.body, { "--camera": clamp(ratio, 1, 2) });
  };
  const inset = box && [box[1], 1 - box[2], 1 - box[3], box[0]].map((share) => `${100 * share}%`).join(" ");
  const outline = box && styled(element(`span.box${isSeen ? "" : ".looked"}`), { inset });
  const translate = `${shift(left, right)} ${shift(top, bottom)}`;
  if (!src) absent();
  else
    fill(
      frame,
      styled(element("span", Object.assign(image, { src }), outline), { "--zoom": zoom, translate }),
    );
  return frame;
}

/** A picture in the details, which opens in the viewer. Its number in the address counts from 1. */
function figure(shot, caption, { isLarge = false } = {}) {
  const address = addressOf(view.kind, view.item.id, { picture: view.shots.push(shot) });
  const opener = link("", address, picture(shot, { isLarge }));
  return element("figure", opener, element("figcaption", joined(caption, timeOf(shot))));
}

function showPicture(number) {
  const shot = view.shots[number - 1];
  if (!shot) return viewer.close();
  const taught = memory.overview.lessons.filter((lesson) => lesson.image_id === shot.id);
  const where = `image ${shot.id}, frame ${shot.index} of its source`;
  paint(viewer, [shot, number, view.shots.length, taught], () => [
    picture(shot, { isLarge: true, isWhole: true }),
    element("p.hint", joined(`${number} of ${view.shots.length}`, shot.name, timeOf(shot, true), where)),
    element(
      "div.actions",
      view.shots.length > 1 && [
        button("‹ Previous", () => stepPicture(-1)),
        button("Next ›", () => stepPicture(1)),
      ],
      memory.overview.clipCount > 0 && link(".chip", addressOf("clip", shot.clip), `Open clip ${shot.clip}`),
      isLive && [button("Find more like this", () => askForLike(shot)), teaching(shot)],
      Object.assign(
        button("Close", () => viewer.close()),
        { autofocus: true },
      ),
    ),
  ]);
  if (!viewer.open) viewer.showModal();
}

function stepPicture(step) {
  const picture = ((readAddress().picture - 1 + step + view.shots.length) % view.shots.length) + 1;
  go(addressOf(view.kind, view.item.id, { picture }), { replace: true });
}

viewer.onclick = ({ target }) => {
  if (target === viewer) viewer.close();
};
viewer.onkeydown = ({ key, altKey }) => {
  if (["ArrowLeft", "ArrowRight"].includes(key) && !altKey) stepPicture(key === "ArrowLeft" ? -1 : 1);
};
viewer.onclose = () => {
  if (viewer.open || !readAddress().picture) return;
  if (history.state) history.back();
  else go(addressOf(view.kind, view.item?.id), { replace: true });
};
