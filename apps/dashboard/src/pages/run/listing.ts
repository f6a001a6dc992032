// A program as the text that is shown, and where each of its nodes lies in that text.
import type { LogicalDag, Source } from "@reprise/contracts";

/** Lines count from 1, and `last` is included. */
interface Lines {
  readonly first: number;
  readonly last: number;
}

export interface Listing {
  readonly code: string;
  readonly language: "typescript" | "json";
  readonly places: ReadonlyMap<string, Lines>;
}

export function listingOf(source: Source, logical: LogicalDag | undefined): Listing {
  const places = new Map<string, Lines>();
  if (source.kind === "code") {
    for (const { id, range } of logical?.nodes ?? []) {
      if (range) places.set(id, { first: range.start.line, last: range.end.line });
    }
    return { code: source.code, language: "typescript", places };
  }
  if (source.kind !== "tasks") return { code: JSON.stringify(source, null, 2), language: "json", places };

  let last = 1;
  for (const task of source.tasks) {
    const first = last + 1;
    last += JSON.stringify(task, null, 2).split("\n").length;
    places.set(task.id, { first, last });
  }
  return { code: JSON.stringify(source.tasks, null, 2), language: "json", places };
}

/** The nodes that cover a line most closely: a call in a loop, and not the loop. */
export function nodesAt({ places }: Listing, line: number): string[] {
  const covering = [...places].filter(([, { first, last }]) => first <= line && line <= last);
  const heightOf = ({ first, last }: Lines): number => last - first;
  const least = covering.reduce((lowest, [, lines]) => Math.min(lowest, heightOf(lines)), Infinity);
  return covering.filter(([, lines]) => heightOf(lines) === least || lines.last === line).map(([id]) => id);
}
