import type { Writable } from "node:stream";
import { harmlessJson, type Line, render } from "./text.ts";

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** Stdout or stderr. Nothing written through it can act on the terminal. */
export class Output {
  readonly #stream: OutputStream;
  readonly #colour: boolean;

  constructor(stream: OutputStream, env: NodeJS.ProcessEnv) {
    this.#stream = stream;
    this.#colour = stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  }

  render(line: Line): string {
    return render(line, this.#colour);
  }

  lines(lines: readonly Line[]): void {
    this.#stream.write(lines.map((line) => `${this.render(line)}\n`).join(""));
  }

  json(value: unknown): void {
    this.#stream.write(`${harmlessJson(value)}\n`);
  }
}
