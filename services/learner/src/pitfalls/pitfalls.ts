import { LRUCache } from "lru-cache";
import type { Episode } from "../episodes/episode.ts";
import type { Failure, Lesson } from "../episodes/lesson.ts";
import { type Change, changesBetween, didWithout, type FailedRun } from "./changes.ts";

const RECENT_RUNS = 20;
const RECURRENCES_MIN = 2;
/** So many successes in a row end a tool's own errors, or a mend. One is enough for a sequence's errors. */
const RECOVERY_RUNS = 3;
const PITFALLS_MAX = 2;
const FAILED_RUNS_MAX = 200;
const CHAIN_MAX = 5;

/** One run's use of a tool. */
interface Use {
  readonly position: number;
  /** Of the tool's definition, if the trace tells it. */
  readonly digest: string | undefined;
  /** The other tools that had worked before it. */
  readonly after: readonly string[];
  readonly failure: Failure | undefined;
}

interface Mend extends Pick<Use, "position" | "digest"> {
  readonly failure: Failure;
  readonly changes: readonly Change[];
  /** How many of the latest successes did without the changes. */
  runsWithout: number;
}

export interface Pitfall {
  readonly failure: Failure;
  /** If it recurs: how often, in how many runs, and the tool that it always followed. */
  readonly recurrence?: {
    readonly failures: number;
    readonly runs: number;
    readonly after: string | undefined;
  };
  readonly changes: readonly Change[];
}

/** Errors that differ only in their numbers, paths and quoted values are the same error. */
const kindOf = ({ message }: Failure): string =>
  message.replace(/"[^"]*"|'[^']*'|`[^`]*`|\S*[\d/\\…]\S*/g, "_");

/** Another value of the same type mended one caller's slip, more likely than a trap that others will meet. */
const isSlip = (change: Change): boolean =>
  change.kind === "changed" && change.mark.split(" ")[0] === change.was.split(" ")[0];

function recurring(uses: readonly Use[]): Pitfall[] {
  const kinds = Map.groupBy(
    uses.filter(({ failure }) => failure),
    ({ failure }) => kindOf(failure!),
  );
  return [...kinds.values()]
    .filter(({ length }) => length >= RECURRENCES_MIN)
    .sort((a, b) => b.length - a.length)
    .flatMap((same) => {
      const last = same.at(-1)!;
      const before = last.after.at(-1);
      const after = same.every((use) => use.after.at(-1) === before) ? before : undefined;
      const since = uses.slice(uses.indexOf(last) + 1).filter(({ failure }) => !failure);
      const isOver =
        after === undefined ? since.length >= RECOVERY_RUNS : since.some((use) => use.after.includes(after));
      return isOver
        ? []
        : [
            {
              failure: last.failure!,
              recurrence: { failures: same.length, runs: uses.length, after },
              changes: [],
            },
          ];
    });
}

/** Remembers how each tool's latest runs went, and how those that failed on it were mended. */
export class Pitfalls {
  readonly #uses = new Map<string, Use[]>();
  readonly #mends = new Map<string, Mend[]>();
  readonly #failed = new LRUCache<string, FailedRun>({ max: FAILED_RUNS_MAX });

  learn({ id, position, tools, errors, success }: Episode, lesson: Lesson): void {
    const failures = new Map<string, Failure>(
      errors.map((error) => [error.tool, { ...error, isMisreading: false }]),
    );
    const { failure, usages } = lesson;
    if (failure) {
      failures.set(failure.tool, failure);
      this.#failed.set(id, { ...lesson, failure });
    }
    const order = usages.length > 0 ? usages.map(({ tool }) => tool) : [...tools, ...failures.keys()];
    for (const tool of new Set([...tools, ...failures.keys()])) {
      const digest = usages.find((usage) => usage.tool === tool)?.digest;
      const after = order.slice(0, Math.max(order.indexOf(tool), 0)).filter((other) => tools.includes(other));
      const use = { position, digest, after, failure: failures.get(tool) };
      this.#uses.set(tool, [...(this.#uses.get(tool) ?? []), use].slice(-RECENT_RUNS));
      if (success && !use.failure && usages.length > 0) this.#dropNeedless(tool, lesson);
    }
    if (success) this.#learnMends(position, lesson, failures);
  }

  /** Those that still hold for the tool's present definition, mends first. */
  of(tool: string, definition: string): Pitfall[] {
    const isCurrent = ({ digest = definition }: Pick<Use, "digest">): boolean => digest === definition;
    const uses = (this.#uses.get(tool) ?? []).filter(isCurrent);
    const errors = new Map(recurring(uses).map((pitfall) => [kindOf(pitfall.failure), pitfall]));
    const isRecent = ({ position }: Mend): boolean =>
      uses.length < RECENT_RUNS || position >= uses[0]!.position;
    const mends = (this.#mends.get(tool) ?? []).filter(
      (mend) => isCurrent(mend) && (isRecent(mend) || !mend.changes.every(isSlip)),
    );
    const mended = mends.map(({ failure, changes }) => ({
      ...errors.get(kindOf(failure)),
      failure,
      changes,
    }));
    for (const { failure } of mends) errors.delete(kindOf(failure));
    return [...mended, ...errors.values()].slice(0, PITFALLS_MAX);
  }

  /** One success without a mend proves little: a folder that had to be made first may just have been there. */
  #dropNeedless(tool: string, lesson: Lesson): void {
    const mends = this.#mends.get(tool) ?? [];
    for (const mend of mends) {
      const wasNeedless = mend.changes.every((change) => didWithout(change, tool, lesson));
      mend.runsWithout = wasNeedless ? mend.runsWithout + 1 : 0;
    }
    const needed = mends.filter(({ runsWithout }) => runsWithout < RECOVERY_RUNS);
    if (needed.length < mends.length) this.#mends.set(tool, needed);
  }

  /** A mend that failed in its turn was continued too, so one success can mend several failures. */
  #learnMends(position: number, lesson: Lesson, stillFailing: ReadonlyMap<string, Failure>): void {
    let failed = this.#failed.get(lesson.continues ?? "");
    for (let links = 0; failed && links < CHAIN_MAX; links++) {
      const { failure, usages } = failed;
      const changes = stillFailing.has(failure.tool) ? [] : changesBetween(failed, lesson);
      if (changes.length > 0) {
        const digest = usages.find(({ tool }) => tool === failure.tool)?.digest;
        const others = (this.#mends.get(failure.tool) ?? []).filter(
          (mend) => kindOf(mend.failure) !== kindOf(failure),
        );
        this.#mends.set(
          failure.tool,
          [{ position, digest, failure, changes, runsWithout: 0 }, ...others].slice(0, PITFALLS_MAX),
        );
      }
      failed = this.#failed.get(failed.continues ?? "");
    }
  }
}
