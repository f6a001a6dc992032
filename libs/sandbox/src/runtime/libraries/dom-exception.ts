const CODES = { InvalidCharacterError: 5, DataCloneError: 25 } as const;

/** What the web's functions throw, in Node too. */
export class DOMException extends Error {
  readonly #name: keyof typeof CODES;

  constructor(message: string, name: keyof typeof CODES) {
    super(message);
    this.#name = name;
  }

  override get name(): string {
    return this.#name;
  }

  get code(): number {
    return CODES[this.#name];
  }
}
