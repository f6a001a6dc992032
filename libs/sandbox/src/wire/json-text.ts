// Measures text without parsing or copying it. This also runs inside isolates, beside a program that may patch
// `String.prototype`, so it captures the methods that it uses.
const { call } = Function.prototype;
const charCodeAt: (text: string, at: number) => number = call.bind(String.prototype.charCodeAt);
const indexOf: (text: string, part: string, from: number) => number = call.bind(String.prototype.indexOf);

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

function endOfString(json: string, opening: number): number {
  for (let at = indexOf(json, '"', opening + 1); at >= 0; at = indexOf(json, '"', at + 1)) {
    let backslashes = 0;
    while (charCodeAt(json, at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}

/** A scalar has depth 0, and `[[1]]` has depth 2. */
export function nestsDeeperThan(json: string, depthMax: number): boolean {
  if (json.length <= 2 * depthMax) return false;
  let depth = 0;
  for (let at = 0; at < json.length && depth <= depthMax; at++) {
    const code = charCodeAt(json, at);
    if (code === QUOTE) at = endOfString(json, at);
    else if (code === OPEN_BRACKET || code === OPEN_BRACE) depth++;
    else if (code === CLOSE_BRACKET || code === CLOSE_BRACE) depth--;
  }
  return depth > depthMax;
}

/** The size in UTF-8, of text whose surrogates are paired. */
export function byteLength(text: string): number {
  let bytes = text.length;
  for (let at = 0; at < text.length; at++) {
    const code = charCodeAt(text, at);
    const isSurrogate = code >= 0xd800 && code <= 0xdfff;
    if (code >= 0x80) bytes += code < 0x800 || isSurrogate ? 1 : 2;
  }
  return bytes;
}

export function isLargerThan(text: string, bytesMax: number): boolean {
  return text.length > bytesMax || (text.length * 3 > bytesMax && byteLength(text) > bytesMax);
}

/** The fewest digits of an integer that a number could round. */
const LONG_NUMBER_DIGITS = 16;

function isDigitAt(text: string, at: number): boolean {
  const code = charCodeAt(text, at);
  return code >= 0x30 && code <= 0x39;
}

/** Whether that many digits stand in a row. Most of the text is skipped. */
export function hasLongNumber(text: string): boolean {
  for (let last = LONG_NUMBER_DIGITS - 1; last < text.length;) {
    let digits = 0;
    while (digits < LONG_NUMBER_DIGITS && isDigitAt(text, last - digits)) digits++;
    if (digits === LONG_NUMBER_DIGITS) return true;
    last += LONG_NUMBER_DIGITS - digits;
  }
  return false;
}

/** For the text of a JSON number. */
export function isIntegerText(number: string): boolean {
  for (let at = 1; at < number.length; at++) if (!isDigitAt(number, at)) return false;
  return true;
}

/** Whether a key can follow a dot. */
export function isName(key: string): boolean {
  for (let at = 0; at < key.length; at++) {
    const char = key[at]!;
    const isLetter = (char >= "a" && char <= "z") || (char >= "A" && char <= "Z") || char === "_";
    if (!isLetter && !(at > 0 && isDigitAt(key, at))) return false;
  }
  return key !== "";
}
