import { createInterface } from "node:readline";
import type { Host } from "../host.ts";

/** The person pressed Ctrl-C or Ctrl-D, or the question no longer stands. */
export class Dismissed extends Error {
  override readonly name = "Dismissed";
}

/** Reads lines from a person. It lasts for a whole exchange, so that lines typed or pasted together all count. */
export class Asker implements Disposable {
  readonly #readline;
  readonly #lines: AsyncIterator<string, undefined>;
  #isClosed = false;

  constructor({ stdin, stderr }: Host, signal: AbortSignal) {
    this.#readline = createInterface({ input: stdin, output: stderr, terminal: true, signal });
    this.#readline.once("close", () => (this.#isClosed = true));
    this.#lines = this.#readline[Symbol.asyncIterator]();
  }

  /** `prompt` and `draft` reach the terminal as they are, so they must be harmless already. */
  async ask(prompt: string, draft = ""): Promise<string> {
    if (this.#isClosed) throw new Dismissed();
    this.#readline.setPrompt(prompt);
    this.#readline.prompt();
    this.#readline.write(draft);
    const { value } = await this.#lines.next();
    if (value === undefined) throw new Dismissed();
    return value.trim();
  }

  [Symbol.dispose](): void {
    this.#readline.close();
  }
}
