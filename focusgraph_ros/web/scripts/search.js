// Searching by whole words, with their plurals and synonyms.

const OBJECT = /^object:/i; // a search that begins so is for one name, and not for each of its words
const MOST_TERMS = 16;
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

const usual = new Map(Object.entries(synonyms));

function synonymsOf(phrase) {
  const name = formsOf(phrase)
    .map((form) => usual.get(form))
    .find(Boolean);
  return [...usual.keys()].filter((other) => usual.get(other) === name);
}

/** Each term is a list of phrases, any of which will do. A name of two words, like "trash can", is one. */
function termsOf(query) {
  const all = wordsIn(query.replace(OBJECT, ""));
  const words = all.every((word) => FILLERS.has(word)) ? all : all.filter((word) => !FILLERS.has(word));
  const terms = query && !words.length ? [["\uFFFD"]] : []; // which nothing has
  while (words.length && terms.length < MOST_TERMS) {
    const isName = (length) => synonymsOf(words.slice(0, length).join(" ")).length > 1;
    const length = OBJECT.test(query) ? words.length : ([3, 2].find(isName) ?? 1);
    const phrase = words.splice(0, length).join(" ");
    terms.push([...new Set([phrase, ...synonymsOf(phrase)].flatMap(formsOf))]);
  }
  return terms;
}

function patternOf(phrases, flags = "") {
  const longestFirst = [...phrases].sort((one, other) => other.length - one.length);
  const any = longestFirst.map((phrase) => phrase.replaceAll(" ", BETWEEN)).join("|");
  return new RegExp(`(?<!${LETTER})(?:${any})(?!${LETTER})`, `iu${flags}`);
}

/** The first so many of the items whose texts have every term, and how many there are. */
function among(items, terms, count, textsOf) {
  const patterns = terms.map((term) => patternOf(term));
  const has = (item) => (pattern) =>
    pattern.test(plain(textsOf(item).flat(Infinity).filter(Boolean).join("\n")));
  const found = items.filter((item) => patterns.every(has(item)));
  return { count: found.length, rows: found.slice(0, count) };
}

/** The text in pieces, with what the search found in <mark>. */
function marked(text) {
  if (!view.terms.length) return text;
  let end = 0;
  const pieces = Array.from(plain(text).matchAll(patternOf(view.terms.flat(), "g")), (match) => [
    text.slice(end, match.index),
    element("mark", text.slice(match.index, (end = match.index + match[0].length))),
  ]);
  return [pieces, text.slice(end)];
}
