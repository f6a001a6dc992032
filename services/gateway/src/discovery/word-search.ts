// Finds tools by their words while the learner is away. It keeps no index, and so has nothing to go stale.

/** Scripts without spaces are matched by pairs of characters. */
const WORD =
  /(?=([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{2}))|[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]]+/gv;
const NAME_WEIGHT = 2;

interface Searchable {
  readonly name: string;
  readonly text: string;
}

function wordsOf(text: string): Set<string> {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return new Set([...spaced.matchAll(WORD)].map(([word, pair]) => pair ?? word.replace(/(?<=\w{3})s$/, "")));
}

/** The items that share a word with the query, best first. Rare words, and words in a name, count for more. */
export function searchByWords<Item>(
  query: string,
  items: readonly Item[],
  describe: (item: Item) => Searchable,
): { item: Item; score: number }[] {
  const entries = items.map((item) => {
    const { name, text } = describe(item);
    return { item, score: 0, name: wordsOf(name), text: wordsOf(text) };
  });
  let attainable = 0;
  for (const word of wordsOf(query)) {
    const holders = entries.filter(({ name, text }) => name.has(word) || text.has(word));
    const rarity = Math.log(1 + entries.length / (1 + holders.length));
    for (const entry of holders) entry.score += rarity * (entry.name.has(word) ? NAME_WEIGHT : 1);
    attainable += rarity * NAME_WEIGHT;
  }
  return entries
    .filter(({ score }) => score > 0)
    .map(({ item, score }) => ({ item, score: score / attainable }))
    .sort((a, b) => b.score - a.score);
}
