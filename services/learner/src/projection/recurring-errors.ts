import type { Episode } from "../episodes/episode.ts";

const RECENT_RUNS = 20;
const RECURRENCES_MIN = 2;
const WARNINGS_MAX = 2;

/** Errors that differ only in their numbers, paths and quoted values are the same error. */
const kindOf = (message: string): string => message.replace(/"[^"]*"|'[^']*'|`[^`]*`|\S*[\d/\\]\S*/g, "_");

/** Remembers how each tool's latest runs went, so that a warning fades once its cause is gone. */
export class RecurringErrors {
  readonly #recent = new Map<string, (string | undefined)[]>();

  learn({ tools, errors }: Episode): void {
    const messages = new Map(errors.map(({ tool, message }) => [tool, message]));
    for (const tool of new Set([...tools, ...messages.keys()])) {
      this.#recent.set(tool, [...(this.#recent.get(tool) ?? []), messages.get(tool)].slice(-RECENT_RUNS));
    }
  }

  warningsFor(tool: string): string[] {
    const recent = this.#recent.get(tool) ?? [];
    const kinds = Map.groupBy(
      recent.filter((message) => message !== undefined),
      kindOf,
    );
    return [...kinds.values()]
      .filter(({ length }) => length >= RECURRENCES_MIN)
      .sort((a, b) => b.length - a.length)
      .slice(0, WARNINGS_MAX)
      .map((same) => `Failed in ${same.length} of its last ${recent.length} runs: ${same.at(-1)}`);
  }
}
