import { createInterface } from "node:readline";
import type { Cli } from "../core/cli.ts";
import type { Host } from "../core/host.ts";
import { sanitize } from "../terminal/text.ts";

/** The person pressed Ctrl-C or Ctrl-D, or the question no longer stands. */
export class DismissedError extends Error {
  override readonly name = "DismissedError";
}

/** Reads lines from a person. It lasts for a whole exchange, so that lines typed or pasted together all count. */
export class LineReader implements Disposable {
  readonly #readline;
  readonly #lines: AsyncIterator<string, undefined>;
  #isClosed = false;
  #unread = 0;

  constructor({ stdin, stderr }: Host, signal?: AbortSignal) {
    this.#readline = createInterface({ input: stdin, output: stderr, terminal: true, signal });
    this.#readline.once("close", () => (this.#isClosed = true));
    this.#readline.on("line", () => (this.#unread += 1));
    this.#lines = this.#readline[Symbol.asyncIterator]();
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
    if (this.#isClosed) throw new DismissedError();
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
  return /^y(es)?$/i.test(await reader.ask(`${sanitize(question)} [y/N] `).catch(() => ""));
}
