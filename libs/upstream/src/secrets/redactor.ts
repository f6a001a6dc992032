import { isExactInteger, type Json, parseJson } from "@reprise/util/json";

// Anything shorter is a flag such as "true", and hiding it would garble every message.
const SECRET_CHARS_MIN = 6;
const LEARNED_SECRETS_MAX = 16;

function spellings(secret: string): string[] {
  if (secret.length < SECRET_CHARS_MIN) return [];
  return [secret, encodeURIComponent(secret.toWellFormed()), JSON.stringify(secret).slice(1, -1)];
}

function longestFirst(secrets: readonly string[]): string[] {
  return [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
}

function without(secrets: readonly string[], text: string): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
}

/** Copies without recursion, since a server decides how deep its values are. */
function mapTexts<Value>(value: Value, change: (text: string) => string): Value {
  const urlElicitationError: Record<string, unknown>[] = [];
  const copy = (inner: unknown): unknown => {
    if (typeof inner === "string") return change(inner);
    if (typeof inner !== "object" || inner === null || isExactInteger(inner)) return inner;
    const shallow = Array.isArray(inner)
      ? [...inner]
      : Object.fromEntries(Object.entries(inner).map(([key, item]) => [change(key), item]));
    urlElicitationError.push(shallow as Record<string, unknown>);
    return shallow;
  };
  const root = copy(value);
  for (let next = urlElicitationError.pop(); next; next = urlElicitationError.pop()) {
    for (const key of Object.keys(next)) next[key] = copy(next[key]);
  }
  return root as Value;
}

/** Servers and libraries quote credentials in their complaints, so each complaint passes through here. */
export class Redactor {
  readonly #configured: readonly string[];
  readonly #credentials: readonly string[] | undefined;
  #learned: readonly string[] = [];

  /** With `credentials`, they and the tokens are hidden in `content` too. */
  constructor(secrets: readonly string[], credentials?: readonly string[]) {
    this.#configured = secrets;
    this.#credentials = credentials;
  }

  /** For tokens, which come and go. */
  learn(secret: string | undefined): void {
    if (secret && !this.#learned.includes(secret))
      this.#learned = [...this.#learned, secret].slice(-LEARNED_SECRETS_MAX);
  }

  text(text: string): string {
    return without(longestFirst([...this.#configured, ...this.#learned]), text);
  }

  /** Hides credentials in the texts and keys of what a server gives in earnest. */
  content<Value>(value: Value): Value {
    const secrets = this.#credentials ? longestFirst([...this.#credentials, ...this.#learned]) : [];
    return secrets.length === 0 ? value : mapTexts(value, (text) => without(secrets, text));
  }

  /** Gives nothing for a value that is nested too deeply to be searched. */
  json(value: Json): Json | undefined {
    try {
      return parseJson(
        JSON.stringify(value, (_key, inner) => (typeof inner === "string" ? this.text(inner) : inner)),
      );
    } catch {
      return undefined;
    }
  }
}
