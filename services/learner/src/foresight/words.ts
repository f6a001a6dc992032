const FILLERS = new Set(
  `a about all also an and any are as at be by can for from has have i in is it its me my of on or
   please that the their them then there this to was what which with you your`.split(/\s+/),
);

const singular = (word: string): string => word.replace(/(?<=..)ies$/, "y").replace(/(?<=..[^su])s$/, "");

/** The words of a sentence or an identifier, in lower case and in the singular, without fillers. */
export function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1$3 $2$4").toLowerCase();
  const words = spaced.match(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu) ?? [];
  return words.filter((word) => !FILLERS.has(word)).map(singular);
}

/** Jaccard similarity: 1 for the same members, 0 for none in common. */
export function overlap<Item>(a: ReadonlySet<Item>, b: ReadonlySet<Item>): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared += 1;
  return shared === 0 ? 0 : shared / (a.size + b.size - shared);
}
