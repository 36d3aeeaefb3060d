// Searching by whole words, with their plurals and synonyms.

const OBJECT = "object: "; // a search that begins so finds the clips that have an object of that name
const FILLERS = new Set(["a", "an", "the"]);
const LETTER = "[\\p{N}\\p{Lu}\\p{Ll}]"; // a script with no capitals may have no spaces, so it ends a word
const BETWEEN = "[^\\p{L}\\p{N}\\n]+";
const PLURALS = [
  ["", "s"],
  ["y", "ies"],
  ["f", "ves"],
  ["fe", "ves"],
];
PLURALS.push(...["s", "x", "z", "ch", "sh", "o"].map((end) => [end, `${end}es`]));

/** Without accents, and of the same length, so that a match can be marked in the text as it was. */
const plain = (text) => text.replace(/[À-ž]/g, (letter) => letter.normalize("NFD")[0]);
const wordsIn = (text) =>
  plain(text)
    .toLowerCase()
    .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];

/** The singular and the plural, whichever was given. Some of these are no words, and match nothing. */
function formsOf(phrase) {
  const swaps = /[a-z]{2}$/.test(phrase)
    ? PLURALS.flatMap(([one, many]) => [
        [one, many],
        [many, one],
      ])
    : [];
  const forms = swaps
    .filter(([end]) => phrase.endsWith(end))
    .map(([end, other]) => phrase.slice(0, phrase.length - end.length) + other);
  return [phrase, ...forms.filter((form) => form.length > 2 || form === "tv")];
}

function synonymsOf(phrase) {
  const forms = formsOf(phrase);
  return data.synonyms.find((group) => group.some((word) => forms.includes(word))) ?? [phrase];
}

/** Each term is a list of phrases, any of which will do. A name of two words, like "trash can", is one. */
function termsOf(query) {
  if (query.startsWith(OBJECT)) return [[wordsIn(query.slice(OBJECT.length)).join(" ")]];
  const all = wordsIn(query);
  const words = all.every((word) => FILLERS.has(word)) ? all : all.filter((word) => !FILLERS.has(word));
  const terms = [];
  while (words.length) {
    const isPair = words.length > 1 && synonymsOf(`${words[0]} ${words[1]}`).length > 1;
    const phrase = words.splice(0, isPair ? 2 : 1).join(" ");
    terms.push([...new Set([phrase, ...synonymsOf(phrase)])]);
  }
  return terms;
}

function patternOf(phrases, flags = "") {
  const forms = phrases.flatMap(formsOf).sort((one, other) => other.length - one.length);
  const any = forms.map((form) => form.replaceAll(" ", BETWEEN)).join("|");
  return new RegExp(`(?<!${LETTER})(?:${any})(?!${LETTER})`, `iu${flags}`);
}

const objectsOf = (clip) => clip.graph?.objects ?? [];
const TEXTS = {
  question: ({ question, answer, choices }) => [question, answer, choices],
  clip: (clip) => [
    clip.graph?.description,
    objectsOf(clip).map(({ name, kind, attributes }) => [name, attributes, kind !== "object" && kind]),
    [clip.graph?.relations ?? [], clip.graph?.actions ?? []].flat().map(Object.values),
    clip.notes,
    clip.things.map((thing) => thing.name),
    clip.signs.map((sign) => sign.text),
  ],
  thing: (thing) => [nameWithChanges(thing)],
  sign: (sign) => [sign.text],
};
const NAMES = {
  clip: (clip) => {
    const { relations = [], actions = [] } = clip.graph ?? {};
    const named = [relations.map((one) => [one.subject, one.object]), actions.map((one) => one.actor)];
    return [...[...objectsOf(clip), ...clip.things].map(({ name }) => name), ...named.flat(2)];
  },
  thing: (thing) => [thing.name],
};

/** For each kind, the items that have every term. */
function find(query) {
  if (!query) return KINDS;
  const terms = termsOf(query);
  const [patterns, forms] = [terms.map((term) => patternOf(term)), terms.flat().flatMap(formsOf)];
  const isFound = (kind, item) => {
    if (query.startsWith(OBJECT))
      return NAMES[kind]?.(item).some((name) => forms.includes(wordsIn(name).join(" ")));
    item.words ??= plain(TEXTS[kind](item).flat(Infinity).filter(Boolean).join("\n"));
    return patterns.length > 0 && patterns.every((pattern) => pattern.test(item.words));
  };
  return Object.fromEntries(
    Object.entries(KINDS).map(([kind, items]) => [kind, items.filter((item) => isFound(kind, item))]),
  );
}

/** The text in pieces, with what the search found in <mark>. */
function marked(text) {
  const phrases = termsOf(view.query).flat().filter(Boolean);
  if (!phrases.length) return text;
  let end = 0;
  const pieces = Array.from(plain(text).matchAll(patternOf(phrases, "g")), (match) => [
    text.slice(end, match.index),
    element("mark", text.slice(match.index, (end = match.index + match[0].length))),
  ]);
  return [pieces, text.slice(end)];
}

/** What an empty result looked for, and where. */
function nothingFound() {
  const sought = termsOf(view.query).map((term) => term.map((phrase) => `“${phrase}”`).join(" or "));
  const others = Object.keys(KINDS).filter((kind) => view.found[kind].length);
  const captioned = clips.filter((clip) => clip.graph).length.toLocaleString("en");
  const searched = [
    `the captions of ${captioned} of ${counted(clips.length, "clip")}`,
    counted(data.notes.length, "note"),
    ...Object.keys(KINDS)
      .filter((kind) => kind !== "clip")
      .map((kind) => counted(KINDS[kind].length, kind)),
  ];
  return [
    element(
      "h3",
      `${others.length ? `No ${view.kind}` : "Nothing"} has ${sought.join(", and ") || view.query}`,
    ),
    element("p", `Searched for whole words and their plurals in ${searched.join(", ")}.`),
    element("p.hint", "This page can't search the pictures. To do that, use focusgraph ask."),
  ];
}
