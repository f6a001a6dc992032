// Gives each read to the earliest call from which it can be hinted.
import type { EarlyStep } from "@reprise/contracts";
import { lastAtMost } from "@reprise/language/source";
import type { EarlyExpression, HintSite } from "./early-expression.ts";
import type { UpcomingChange } from "./variable-tracker.ts";

/** How many calls, and how many changes, a read may pass. They keep this pass and its output linear. */
const CALLS_PASSED_MAX = 100;
const CHANGES_PASSED_MAX = 400;

interface Leader extends HintSite {
  /** The tool that it calls, unless it is a helper or a loop. */
  readonly path: string[] | undefined;
  /** How many times the code had waited before it. */
  readonly waits: number;
  readonly steps: EarlyStep[];
  /** Whether any of its reads would otherwise start later. */
  isUseful: boolean;
  /** The first change that is not among its steps yet. */
  nextChange: number;
  readonly changesNoted: Set<string>;
}

interface UpcomingRead {
  readonly path: string[];
  /** Its input or, if it is repeated, the list of them. */
  readonly args: EarlyExpression;
  readonly isRepeated: boolean;
}

export class ReadGroups {
  readonly leaders: Leader[] = [];
  readonly #changes: readonly UpcomingChange[];

  constructor(changes: readonly UpcomingChange[]) {
    this.#changes = changes;
  }

  lead(site: HintSite, waits: number, path?: string[]): Leader {
    const nextChange = this.#changes.length;
    const leader = {
      ...site,
      path,
      waits,
      steps: [],
      isUseful: false,
      nextChange,
      changesNoted: new Set<string>(),
    };
    this.leaders.push(leader);
    return leader;
  }

  /** Gives whether the read now starts earlier than it would. */
  join({ path, args, isRepeated }: UpcomingRead, notBefore: number, waits: number): boolean {
    const { leaders } = this;
    const after = Math.max(args.readyAt, notBefore);
    const first = lastAtMost(leaders.length, (index) => leaders[index]!.time, after) + 1;
    for (const leader of leaders.slice(Math.max(first, leaders.length - CALLS_PASSED_MAX))) {
      const written = this.#changes.length - leader.nextChange <= CHANGES_PASSED_MAX && args.from(leader);
      if (!written) continue;
      this.noteChanges(leader);
      leader.steps.push(
        isRepeated ? { kind: "reads", path, inputs: written } : { kind: "read", path, args: written },
      );
      leader.isUseful ||= leader.waits < waits;
      return leader.waits < waits;
    }
    return false;
  }

  noteChanges(leader: Leader): void {
    for (const change of this.#changes.slice(leader.nextChange)) {
      const step = change.from(leader);
      const text = JSON.stringify(step);
      if (step && !leader.changesNoted.has(text)) leader.steps.push(step);
      leader.changesNoted.add(text);
    }
    leader.nextChange = this.#changes.length;
  }
}
