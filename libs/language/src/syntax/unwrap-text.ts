// Removes what surrounds a program in a model's reply. It leaves spaces, so that every offset stays as it was.

const OPENING_FENCE = /^[ \t\ufeff]*(`{3,}|~{3,})/m;
const INFO_LINE = /[^\n\r`]*(?=[\n\r])|(?:typescript|javascript|ts|js)\b/y;
const LOOKS_LIKE_CODE = /[;{}=]|\/[*/]|\w\(/;
const SURELY_CODE = /[;{}][ \t]*$|^[ \t]*\/\/|\/\*/m;

/** A sentence that introduces a block may quote code, as in "This calls users():". */
function isProse(text: string): boolean {
  return !(text.trimEnd().endsWith(":") ? SURELY_CODE : LOOKS_LIKE_CODE).test(text);
}

function blank(text: string, start: number, end: number): string {
  return text.slice(0, start) + " ".repeat(end - start) + text.slice(end);
}

export function removeFence(text: string): string {
  const opening = OPENING_FENCE.exec(text);
  if (!opening) return text;
  const before = text.slice(0, opening.index);
  // A fence after code is inside one of its comments or templates.
  if (!isProse(before) || before.split("`").length % 2 === 0) return text;
  const fence = opening[1]!;
  if (before.trim() !== "" && !text.includes(fence, opening.index + opening[0].length)) return text;

  INFO_LINE.lastIndex = opening.index + opening[0].length;
  const start = INFO_LINE.test(text) ? INFO_LINE.lastIndex : opening.index + opening[0].length;
  return blank(blank(text, closingFence(text, fence, start), text.length), 0, start);
}

/** The last fence that starts a line, or else one that ends the text. A reply that was cut off has none. */
function closingFence(text: string, fence: string, from: number): number {
  const alone = new RegExp(`^[ \\t]*${fence[0]}{${fence.length},}[ \\t]*$`, "gm");
  const last = [...text.matchAll(alone)].at(-1);
  if (last && last.index >= from) return last.index;
  const end = text.trimEnd().length - fence.length;
  return end >= from && text.startsWith(fence, end) ? end : text.length;
}

export function removeShebang(text: string): string {
  const shebang = /^\s*#!.*/.exec(text);
  return shebang ? blank(text, 0, shebang[0].length) : text;
}
