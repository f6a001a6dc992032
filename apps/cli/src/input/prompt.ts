import { createInterface } from "node:readline";
import { pause } from "@reprise/util/waiting";
import type { Cli } from "../core/cli.ts";
import type { Host } from "../core/host.ts";
import { sanitize } from "../terminal/text.ts";

/** Long enough for keys that were typed earlier to arrive. */
export const TYPED_AHEAD_MS = 100;

/** The person pressed Ctrl-C or Ctrl-D, or the question no longer stands. */
export class DismissedError extends Error {
  override readonly name = "DismissedError";
}

/** Reads lines from a person. It lasts for a whole exchange, so that lines typed or pasted together all count. */
export class LineReader implements Disposable {
  readonly #readline;
  readonly #lines: AsyncIterator<string, undefined>;
  readonly #closing = new AbortController();
  #wasInterrupted = false;
  #unread = 0;

  constructor({ stdin, stderr }: Host, signal?: AbortSignal) {
    this.#readline = createInterface({ input: stdin, output: stderr, terminal: true, prompt: "", signal });
    this.#readline.once("close", () => this.#closing.abort());
    this.#readline.on("SIGINT", () => {
      this.#wasInterrupted = true;
      this.#readline.close();
    });
    this.#readline.on("line", () => (this.#unread += 1));
    this.#lines = this.#readline[Symbol.asyncIterator]();
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** By Ctrl-C. */
  get wasInterrupted(): boolean {
    return this.#wasInterrupted;
  }

  /** Drops what has been typed, until nothing has been for `quietMs`. It was not meant for a question yet to be read. */
  async discardTyped(quietMs: number): Promise<void> {
    for (;;) {
      await pause(quietMs, this.closed);
      if (this.closed.aborted || (this.#unread === 0 && this.#readline.line === "")) return;
      while (this.#unread > 0) await this.#next();
      // To the end of the line, and erase it.
      for (const name of ["e", "u"])
        if (!this.closed.aborted) this.#readline.write(null, { ctrl: true, name });
    }
  }

  /** `prompt` and `draft` reach the terminal as they are, so they must be sanitized already. */
  async ask(prompt: string, draft = ""): Promise<string> {
    this.#prompt(prompt, draft);
    return (await this.#next()).trim();
  }

  /** Lines that were pasted together are one answer. */
  async askForText(prompt: string): Promise<string> {
    this.#prompt(prompt, "");
    const lines = [await this.#next()];
    while (this.#unread > 0 || this.#readline.line !== "") lines.push(await this.#next());
    return lines.join("\n").trim();
  }

  #prompt(prompt: string, draft: string): void {
    if (this.closed.aborted) throw new DismissedError();
    this.#readline.setPrompt(prompt);
    this.#readline.prompt();
    this.#readline.write(draft);
  }

  async #next(): Promise<string> {
    const { value } = await this.#lines.next();
    if (value === undefined) throw new DismissedError();
    this.#unread -= 1;
    return value;
  }

  [Symbol.dispose](): void {
    this.#readline.close();
  }
}

/** Anything but a yes is a no. */
export async function confirm(cli: Cli, question: string): Promise<boolean> {
  using reader = new LineReader(cli.host);
  await reader.discardTyped(TYPED_AHEAD_MS);
  return /^y(es)?$/i.test(await reader.ask(`${sanitize(question)} [y/N] `).catch(() => ""));
}
