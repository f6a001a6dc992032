import type { Writable } from "node:stream";
import { clip, dim, sanitize, sanitizedJson, type Line, render } from "./text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SPINNER_FRAME_MS = 100;
const ERASE_LINE = "\r\u001b[K";

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** Stdout or stderr. Nothing written through it can act on the terminal. */
export class Output {
  readonly #stream: OutputStream;
  readonly #canRedraw: boolean;
  readonly #color: boolean;
  #showsSpinner = false;

  constructor(stream: OutputStream, env: NodeJS.ProcessEnv) {
    this.#stream = stream;
    this.#canRedraw = stream.isTTY === true && env.TERM !== "dumb";
    this.#color = this.#canRedraw && !env.NO_COLOR;
  }

  render(line: Line): string {
    return render(line, this.#color);
  }

  lines(lines: readonly Line[]): void {
    if (lines.length === 0) return;
    this.#eraseSpinner();
    this.#stream.write(lines.map((line) => `${this.render(line)}\n`).join(""));
  }

  json(value: unknown): void {
    this.#stream.write(`${sanitizedJson(value)}\n`);
  }

  /** At a terminal, keeps the last line saying what is going on, until the result is disposed of. */
  spin(describe: () => string): Disposable {
    let frame = 0;
    const draw = () => {
      const text = `${SPINNER[frame++ % SPINNER.length]} ${sanitize(describe())}`;
      this.#stream.write(ERASE_LINE + this.render(dim(clip(text, (this.#stream.columns || 80) - 1))));
      this.#showsSpinner = true;
    };
    const timer = this.#canRedraw ? setInterval(draw, SPINNER_FRAME_MS) : undefined;
    return {
      [Symbol.dispose]: () => {
        clearInterval(timer);
        this.#eraseSpinner();
      },
    };
  }

  #eraseSpinner(): void {
    if (this.#showsSpinner) this.#stream.write(ERASE_LINE);
    this.#showsSpinner = false;
  }
}
