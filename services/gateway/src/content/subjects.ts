// What a server is about, in the words that its tools' names use most.

/** Every server gets and lists things, so these say nothing of one. */
const COMMON_WORDS = new Set(
  `add all and api append by call create delete describe edit execute fetch find for from get in info list move multiple
  new of on open or put read remove run search set show to tool update with write`.split(/\s+/),
);

const wordsOf = (name: string): string[] =>
  (name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+/gu) ?? []).map((word) => word.toLowerCase());

const singular = (word: string): string => word.replace(/ies$/, "y").replace(/s$/, "");

/** The most used first. A server whose names hold only common words is described by those. */
export function subjectsOf(server: string, tools: readonly string[]): string[] {
  const own = new Set(wordsOf(server));
  const words = tools.flatMap(wordsOf).filter((word) => word.length > 1 && !own.has(word));
  const telling = words.filter((word) => !COMMON_WORDS.has(word));
  return [...Map.groupBy(telling.length > 0 ? telling : words, singular).values()]
    .sort((a, b) => b.length - a.length)
    .map(([first = ""]) => first);
}
