interface Passage {
  readonly kind: "prose" | "code";
  readonly text: string;
}

const FENCED = /^```[^`\n]*\n([^]*?)^```[ \t]*$/m;

/** Sets a reply's fenced code apart. Nothing else in it is interpreted, so a model can make no link or image. */
export function passagesOf(reply: string): Passage[] {
  return reply
    .split(FENCED)
    .map((text, index): Passage =>
      index % 2 === 1 ? { kind: "code", text } : { kind: "prose", text: text.trim() },
    )
    .filter(({ text }) => text.trim() !== "");
}
