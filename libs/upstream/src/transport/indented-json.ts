/** Joins the lines of a pretty-printed object, from a lone `{` to a lone `}`. */
export class IndentedJson {
  readonly #charsMax: number;
  #held = "";

  constructor(charsMax: number) {
    this.#charsMax = charsMax;
  }

  /** Gives the text that this line completes: itself, a whole object, or none. */
  push(line: string): string {
    const held = this.#held;
    const isInside = held !== "" && /^\s+["\d{}[\]tfn-]/.test(line) && held.length < this.#charsMax;
    this.#held = isInside ? held + line : line.trimEnd() === "{" ? line : "";
    if (this.#held !== "") return "";
    return line.trimEnd() === "}" ? held + line : line;
  }
}
