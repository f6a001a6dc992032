// Errs towards caution: mistaking a value for a secret costs a default, while the reverse leaks it.
import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { splitIdentifier } from "../text/tool-text.ts";

const SECRET_KEY =
  /\b(\w*(pass(word|wd|phrase)s?|secrets?|token)|pass(code)?|pwd|credentials?|auth|authorization|bearer|cookie|signature|jwt|otp|pin|cvv|cvc|dsn|(api|access|private|secret|signing|encryption|license|ssh) ?key|connection string|session ?id|card number)\b/;

/** How a name ends when text gives a secret under it, as in `API_KEY=x`, `"token": "x"` or `password 'x'`. */
const SECRET_NAME = "(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[_-]?key)";

const KNOWN_FORMS = [
  /\b(?:sk|pk|rk)[-_](?:live|test|proj|ant)[-_][\w-]{6,}/,
  /\bsk-[\w-]{16,}/,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|whsec_)[\w-]{10,}/,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /\bAIza[\w-]{30,}/,
  /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/,
  /(?<=\b(?:Bearer|Basic) )(?=[\w.~+/=-]{0,200}[\d=_-])[\w.~+/=-]{6,}/,
  /(?<=:\/\/[^\s:/@]{0,100}:)[^\s/@$]+(?=@)/,
  /(?<=[?&;](?:[a-z_]{0,20}(?:token|secret|password|api_?key)|key|sig|pwd)=)[^\s&;"'`$]{4,}/i,
  new RegExp(`(?<=${SECRET_NAME}=)[^\\s&;"'\`$[]{4,}`, "i"),
  new RegExp(`(?<=(?:${SECRET_NAME}["']? ?[:=] ?|password )["'])[^\\s"'$[]{4,}(?=["'])`, "i"),
];

/** Pairs such as `{ name: "Cookie", value }` give their key as data. */
const NAMING_KEYS = ["key", "name", "header", "field"];

/** A shorter secret would be found in other text by chance. */
export const SECRET_CHARS_MIN = 4;

const LONG_WORD = /[A-Za-z0-9+_=-]{24,}/g;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
/** Names and dates change between letters and digits a few times; random text does so all the way along. */
const RANDOM_SWITCHES_MIN = 6;

function looksRandom(word: string): boolean {
  const switches = word.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return switches >= RANDOM_SWITCHES_MIN && !UUID.test(word);
}

export function redactSecrets(text: string): string {
  const withoutKnown = KNOWN_FORMS.reduce(
    (rest, form) => rest.replace(new RegExp(form, `${form.flags}g`), "[secret]"),
    text,
  );
  return withoutKnown.replace(LONG_WORD, (word) => (looksRandom(word) ? "[secret]" : word));
}

export function holdsSecret(text: string): boolean {
  return redactSecrets(text) !== text;
}

export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(splitIdentifier(key).replace(/\d+/g, " ").toLowerCase());
}

/** Whether what an object holds under `key` is a secret, going by the name that stands beside it. */
export function isNamedSecret(key: string, siblings: JsonObject): boolean {
  const names = NAMING_KEYS.map((naming) => siblings[naming]);
  return /^(value|text)$/i.test(key) && names.some((name) => typeof name === "string" && isSecretKey(name));
}

/** The secrets within a value that was given under `key`. */
export function secretsIn(key: string, value: Json, isUnderSecretKey = false): string[] {
  const isSecret = isUnderSecretKey || isSecretKey(key);
  if (typeof value === "string") return value !== "" && (isSecret || holdsSecret(value)) ? [value] : [];
  if (typeof value === "number" || isExactInteger(value)) return isSecret ? [JSON.stringify(value)] : [];
  if (typeof value !== "object" || value === null) return [];
  const siblings = isJsonObject(value) ? value : {};
  return Object.entries(value).flatMap(([name, inner]) =>
    secretsIn(name, inner, isSecret || isNamedSecret(name, siblings)),
  );
}

/** Takes known secrets, and whatever else looks like one, out of a text. */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  const notable = secrets.filter(({ length }) => length >= SECRET_CHARS_MIN);
  return redactSecrets(notable.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text));
}
