// In one text, a long description drowns out the name and its own first sentence, so they are embedded apart.
import type { CatalogueTool } from "@reprise/contracts";
import { splitIdentifier } from "../text/tool-text.ts";
import { addScaled32, unit } from "./vectors.ts";

/** Of the name, the first sentence and the whole description. */
const WEIGHTS = [1.4, 1, 1];
const SENTENCE_END = /(?<=[.!?])\s|(?<=。)/;
const SENTENCE_CHARS_MAX = 200;

type Embed = (texts: readonly string[]) => Promise<Float32Array[] | undefined>;

/** All that a tool's vector depends on: its name on one line, and its description on the next. */
export function embeddedText({ name, description }: Pick<CatalogueTool, "name" | "description">): string {
  return [splitIdentifier(name), description].map((line) => line.replace(/\s+/g, " ").trim()).join("\n");
}

function piecesOf(text: string): string[] {
  const [name = "", description = ""] = text.split("\n");
  const [sentence] = description.slice(0, SENTENCE_CHARS_MAX).split(SENTENCE_END);
  return [name, sentence || name, description || name];
}

/** One unit vector for each `embeddedText`, or nothing when there is no model to be had. */
export async function embedToolTexts(
  texts: readonly string[],
  embed: Embed,
): Promise<Float32Array[] | undefined> {
  const distinct = [...new Set(texts.flatMap(piecesOf))];
  const vectors = await embed(distinct);
  if (!vectors) return undefined;
  const vectorOf = new Map(distinct.map((piece, at) => [piece, vectors[at]!]));
  return texts.map((text) => {
    const sum = new Float32Array(vectors[0]!.length);
    piecesOf(text).forEach((piece, at) => addScaled32(sum, WEIGHTS[at]!, vectorOf.get(piece)!));
    return unit(sum);
  });
}
