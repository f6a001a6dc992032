import { bare, toText } from "../core/intrinsics.ts";

const CODES = bare<Record<string, number | undefined>>({
  InvalidCharacterError: 5,
  NotFoundError: 8,
  NotSupportedError: 9,
  InvalidStateError: 11,
  TypeMismatchError: 17,
  NetworkError: 19,
  AbortError: 20,
  QuotaExceededError: 22,
  TimeoutError: 23,
  DataCloneError: 25,
});

/** What the web's functions throw, in Node too. The program and all the libraries share this one class. */
export class DOMException extends Error {
  readonly #name: string;

  constructor(message = "", name: unknown = "Error") {
    super(message);
    this.#name = toText(name);
  }

  override get name(): string {
    return this.#name;
  }

  get code(): number {
    return CODES[this.#name] ?? 0;
  }
}
