// What an operator does on the live page: ask, correct, name, watch, and send the robot.

const EXAMPLE_PX = 960;
const MOST_WAITING = 3; // a browser has six connections, and Stop must find one free
const conversation = `page-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
const turns = report?.questions.map((turn, index) => ({ ...turn, id: index + 1 })) ?? []; // never stored
const deniedAt = new Map(); // the picture in which each thing was denied
const entry = { example: "" };
const complain = (error) => toast(error.message);

/** Change the memory, and show it. */
const change = (path, body) => request(path, body).then(refresh);

/** A dialog with one main button. It stays open, with the reason, if `act` fails. */
function prompt({ title, text, placeholder, ok, act, more }) {
  const [dialog, problem] = [
    byId("prompt"),
    Object.assign(element("p.note.doubt"), { hidden: true, role: "alert" }),
  ];
  const input =
    placeholder &&
    Object.assign(element("input"), { placeholder, ariaLabel: title, required: true, maxLength: 100 });
  const buttons = element(
    "div.actions",
    element("button.main", ok),
    button("Cancel", () => dialog.close()),
    more,
  );
  const form = element(
    "form",
    Object.assign(element("h2", title), { id: "prompt-title" }),
    text && element("p", text),
    input,
    problem,
    buttons,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    Promise.resolve(act(input?.value))
      .then(() => refresh(dialog.close()))
      .catch((error) => fill(Object.assign(problem, { hidden: false }), error.message));
  };
  dialog.onclick = ({ target }) => target.href && dialog.close();
  fill(dialog, form);
  dialog.showModal();
}

const nameSpot = (spot, clipAddress) =>
  prompt({
    title: "Name this spot",
    text: coordinates(spot),
    placeholder: "kitchen",
    ok: "Name it",
    act: (name) => request("name", { name, ground: plan.ground, ...spot }),
    more: clipAddress && link(".chip", clipAddress, "See its pictures"),
  });

const unnamePlace = (name) =>
  prompt({ title: `Remove the name “${name}”?`, ok: "Remove", act: () => request("unname", { name }) });

/** The buttons that correct a picture, and what was said of it. */
function teaching({ id, name, thingId, isSeen = true }) {
  const taught = memory.overview.lessons.filter((lesson) =>
    [id, deniedAt.get(thingId)].includes(lesson.image_id),
  );
  const said = taught.map((lesson) => `${lesson.is_shown ? "this is" : "not"} ${lesson.name}`).join("; ");
  const undo = (imageId) => button("Undo", () => change("unteach", { id: imageId }));
  const wrong = async () => {
    const imageId = await request("deny", { id, name, thing: thingId });
    if (thingId) deniedAt.set(thingId, imageId);
    await refresh();
    toast(`Noted: image ${imageId} shows no ${name}. `, undo(imageId));
  };
  const tell = () =>
    prompt({
      title: "This is …",
      placeholder: "the spare battery",
      ok: "Teach",
      act: (text) => request("teach", { id, text }),
    });
  return [
    name && isSeen && !taught.length && button("That's wrong", wrong),
    button("This is …", tell),
    taught.length > 0 && [element("span.hint", `You said: ${said}`), undo(taught[0].image_id)],
  ];
}

async function ask(question, example = "") {
  if (turns.filter((one) => !one.status).length >= MOST_WAITING) return toast("Wait for an answer first.");
  const turn = { id: turns.length + 1, question, example };
  turns.push(turn);
  go(addressOf("question"));
  const failed = ({ message }) => ({ status: "failed", message, goals: [], evidence: [] });
  const reply = await request("ask", { conversation, text: question, picture: example.split(",")[1] }).catch(
    failed,
  );
  Object.assign(turn, reply, { from: robotPin() });
  await refresh().catch(show);
}

/** A JPEG of a part of a picture, as a data address. */
function exampleOf(image, [left, top, right, bottom] = [0, 0, 1, 1]) {
  const [width, height] = [(right - left) * image.width, (bottom - top) * image.height];
  const scale = Math.min(EXAMPLE_PX / Math.max(width, height), 1);
  const canvas = Object.assign(element("canvas"), {
    width: Math.ceil(scale * width),
    height: Math.ceil(scale * height),
  });
  canvas
    .getContext("2d")
    .drawImage(
      image,
      left * image.width,
      top * image.height,
      width,
      height,
      0,
      0,
      canvas.width,
      canvas.height,
    );
  return canvas.toDataURL("image/jpeg", 0.92);
}

async function askForLike({ id, box }) {
  const image = await fetch(source.picture(id, true))
    .then((reply) => reply.blob())
    .then(createImageBitmap)
    .catch(complain);
  if (image) ask("", exampleOf(image, box ?? undefined));
}

const examplePicture = (src) =>
  src && Object.assign(element("img.example"), { src, alt: "The example picture" });

function setExample(example) {
  entry.example = example;
  fill(byId("example"), example && [examplePicture(example), button("Remove", () => setExample(""))]);
}

const attach = (file) =>
  file &&
  createImageBitmap(file).then(
    (image) => setExample(exampleOf(image)),
    () => toast(`${file.name} is no picture that this browser can read.`),
  );

/** The robot moves only after this one question. */
function offerToGo(names, confidence, errand) {
  const doubt = isSure({ confidence }) ? "" : `It is only ${percent(confidence)} sure of the place. `;
  const confirm = () =>
    prompt({
      title: `Send the robot to ${names.map((name) => `“${name}”`).join(", then ")}?`,
      text: `${doubt}It drives there and looks, and searches on if the thing has moved.`,
      ok: "Go",
      act: () => request("go", errand),
    });
  return memory.robot.canDrive && button("Go", confirm, ".main");
}

const stopRobot = () =>
  request("stop", {}).then(
    () => toast("The robot was told to stop."),
    (error) => toast(`The robot was NOT told to stop. ${error.message}`),
  );

byId("stop").onclick = stopRobot;
byId("attach").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => attach(target.files[0])?.then(() => (target.value = ""));
byId("words").onpaste = ({ clipboardData }) => void attach(clipboardData.files[0]);
byId("entry").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("words").value.trim();
  if (view.kind === "alert" && text) change("watch", { target: text });
  else if (view.kind === "question" && (text || entry.example)) ask(text, entry.example);
  byId("words").value = "";
  setExample("");
};
