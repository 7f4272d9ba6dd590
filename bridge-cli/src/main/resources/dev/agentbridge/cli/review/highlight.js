import { el } from "./elements.js";

// Prism and jsdiff come from /libraries.js. Only their parsers are used, so no text of an agent's ever becomes markup.
const { Prism, Diff } = window;

/** Both libraries take more than linear time on some texts, and a longer line is seldom written by hand. */
const LONGEST_LINE = 400;
const LANGUAGES = { rs: "rust", h: "c", cc: "cpp", hpp: "cpp", gradle: "groovy", mjs: "js", cjs: "js", mk: "makefile" };

function grammarOf(path) {
  const ending = path.toLowerCase().split(/[/.]/).pop();
  const grammar = Prism.languages[LANGUAGES[ending] ?? ending];
  return grammar && typeof grammar === "object" && grammar;
}

function* leaves(token, type) {
  if (typeof token === "string") yield [token, type];
  else if (Array.isArray(token)) for (const each of token) yield* leaves(each, type);
  else yield* leaves(token.content, token.type);
}

/** Gives each of some consecutive lines its "pieces": pairs of a text and its kind of token. */
export function colour(lines, path) {
  const grammar = lines.every(({ text }) => text.length <= LONGEST_LINE) && grammarOf(path);
  lines.forEach((line) => (line.pieces = grammar ? [] : [[line.text]]));
  if (!grammar || lines.length === 0) return;
  let at = 0;
  for (const [text, type] of leaves(Prism.tokenize(lines.map((line) => line.text).join("\n"), grammar))) {
    text.split("\n").forEach((part, i) => lines[i > 0 ? ++at : at].pieces.push([part, type]));
  }
}

/** Gives a line and the one that replaces it their "words": the ranges that differ. Lines with little in common get none. */
export function compare(removed, added) {
  if (Math.max(removed.text.length, added.text.length) > LONGEST_LINE) return;
  const parts = Diff.diffWordsWithSpace(removed.text, added.text);
  const same = parts.filter((part) => !part.added && !part.removed).map(({ value }) => value.trim()).join("").length;
  if (same * 3 < Math.min(removed.text.trim().length, added.text.trim().length)) return;
  for (const [line, own, other] of [[removed, "removed", "added"], [added, "added", "removed"]]) {
    let at = 0;
    line.words = parts.filter((part) => !part[other]).flatMap((part) => {
      const range = [at, (at += part.value.length)];
      return part[own] ? [range] : [];
    });
  }
}

export function codeOf({ pieces, words = [] }) {
  let at = 0;
  return el("code", pieces.map(([text, type]) => {
    const start = at;
    at += text.length;
    const cuts = [start, ...words.flat().filter((cut) => cut > start && cut < at), at];
    const nodes = cuts.slice(1).map((end, i) => {
      const part = text.slice(cuts[i] - start, end - start);
      return part && words.some(([from, to]) => from <= cuts[i] && end <= to) ? el("mark", part) : part;
    });
    return type ? el(`span.t-${type.replace(/\W/g, "-")}`, nodes) : nodes;
  }));
}
