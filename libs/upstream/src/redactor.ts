import type { Json } from "@reprise/contracts";

// Anything shorter is a flag such as "true", and hiding it would garble every message.
const SECRET_CHARS_MIN = 6;
const LEARNED_SECRETS_MAX = 16;

function spellings(secret: string): string[] {
  if (secret.length < SECRET_CHARS_MIN) return [];
  return [secret, encodeURIComponent(secret.toWellFormed()), JSON.stringify(secret).slice(1, -1)];
}

/** Servers and libraries quote credentials in their complaints, so each complaint passes through here. */
export class Redactor {
  readonly #configured: readonly string[];
  #learned: readonly string[] = [];

  constructor(secrets: readonly string[]) {
    this.#configured = secrets;
  }

  /** For tokens, which come and go. */
  learn(secret: string | undefined): void {
    if (secret && !this.#learned.includes(secret))
      this.#learned = [...this.#learned, secret].slice(-LEARNED_SECRETS_MAX);
  }

  text(text: string): string {
    const longestFirst = [...this.#configured, ...this.#learned]
      .flatMap(spellings)
      .sort((a, b) => b.length - a.length);
    return longestFirst.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
  }

  /** Gives nothing for a value that is nested too deeply to be searched. */
  json(value: Json): Json | undefined {
    try {
      return JSON.parse(
        JSON.stringify(value, (_key, inner) => (typeof inner === "string" ? this.text(inner) : inner)),
      );
    } catch {
      return undefined;
    }
  }
}
