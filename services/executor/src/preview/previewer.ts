import { hash, randomBytes } from "node:crypto";
import type { Messenger } from "@reprise/bus";
import {
  compilerQueries,
  noSuchRun,
  type Offer,
  type Preview,
  type Program,
  RefusedError,
  type RunError,
  type RunEvent,
  type RunRef,
  RUNTIME_VERSION,
  type Submission,
} from "@reprise/contracts";
import { decisionToPreview, foldRun, inheritanceFrom } from "@reprise/run";
import pLimit, { type LimitFunction } from "p-limit";
import { scopeOf } from "../admission/scope.ts";
import { PREVIEW_LIMITS } from "./limits.ts";
import { type Findings, runTrial, type TrialDependencies } from "./trial-run.ts";
import { expectedCall } from "./unsent-calls.ts";

const ID_CHARS = 24;
const WHILE_RESTARTING = { retryForMs: 15_000 };

interface Dependencies extends TrialDependencies {
  readonly messenger: Messenger;
}

function endingOf({
  undos,
  incomplete,
  error,
}: Findings): Pick<Preview, "undos" | "complete" | "incomplete" | "error"> {
  return { undos, complete: incomplete === undefined, incomplete, error };
}

function refused(error: RunError): Findings {
  return {
    calls: [],
    requested: [],
    undos: [],
    incomplete: { reason: "error", message: "The program cannot start." },
    error,
  };
}

/** Previews what would follow a decision, and programs that have not started. It stores nothing. */
export class Previewer {
  readonly #dependencies: Dependencies;
  readonly #turns = new Map<string, LimitFunction>();

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  preview({ decision, ...ref }: RunRef & { decision: string }): Promise<{ preview: Preview; offer: Offer }> {
    return this.#inTurn(ref.tenant, async (signal) => {
      const journal = await this.#dependencies.journals.load(ref);
      if (!journal) throw noSuchRun(ref.run);
      const { events, state } = journal;
      const { calls: ownCalls = [], expiresAt } = decisionToPreview(state, decision);
      const own = new Set(ownCalls.map(({ id }) => id));
      const findings = await runTrial(this.#dependencies, events, state, signal);
      const calls = findings.calls.map((call) => expectedCall(call, state, own));
      const offered = { decision, calls, callsBefore: state.calls.size };
      // The same findings give the same id, so looking again stores nothing more.
      const id = hash("sha256", JSON.stringify([ref.run, offered])).slice(0, ID_CHARS);
      const following = findings.calls.filter((call) => !own.has(call.id));
      const preview = {
        id,
        expiresAt,
        calls: following.filter(({ gated }) => gated),
        own: findings.calls.filter((call) => own.has(call.id)),
        others: following.filter(({ gated }) => !gated),
        ...endingOf(findings),
      };
      return { preview, offer: { id, ...offered } };
    });
  }

  dryRun(submission: Submission): Promise<Preview> {
    const { messenger, compiler } = this.#dependencies;
    const { tenant, run: id } = submission;
    return this.#inTurn(tenant, async (signal) => {
      const program = await messenger.ask(compilerQueries.resolve, { tenant, submission }, WHILE_RESTARTING);
      const [findings, diagnostics] =
        program.kind === "refused"
          ? [refused(program.error), []]
          : await Promise.all([
              this.#tryProgram(submission, program, signal),
              compiler.check(submission, program),
            ]);
      const { calls = [], others = [] } = Object.groupBy(findings.calls, ({ gated, effect }) =>
        gated || effect !== "read" ? "calls" : "others",
      );
      return {
        id,
        calls,
        own: [],
        others,
        ...endingOf(findings),
        ...(diagnostics.length > 0 && { diagnostics }),
      };
    });
  }

  findingsOf(submission: Submission, program: Program): Promise<Findings> {
    return this.#inTurn(submission.tenant, (signal) => this.#tryProgram(submission, program, signal));
  }

  /** Its journal begins as a run's would, and exists only in memory. */
  async #tryProgram(submission: Submission, program: Program, signal: AbortSignal): Promise<Findings> {
    const { compiler, journals } = this.#dependencies;
    const { tenant, at, continues } = submission;
    const compiled = await compiler.compile(submission, program);
    if (compiled.kind === "refused") return refused(compiled.error);
    const scope = await scopeOf(this.#dependencies, submission);
    if ("error" in scope) return refused(scope.error);
    const earlier =
      continues === undefined ? undefined : await journals.continuations.target({ tenant, run: continues });
    const inherited = earlier && inheritanceFrom(earlier);
    const events: RunEvent[] = [
      { type: "run.submitted", at, submission },
      { type: "run.planned", at, plan: compiled.plan, scope: scope.patterns, runtime: RUNTIME_VERSION },
      ...(inherited ? [{ ...inherited, at }] : []),
      { type: "run.started", at, seed: inherited?.seed ?? randomBytes(16).toString("hex") },
    ];
    return runTrial(this.#dependencies, events, foldRun(events), signal);
  }

  async #inTurn<Result>(tenant: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const { atOnce, waiting, timeMs } = PREVIEW_LIMITS;
    const turns = this.#turns.get(tenant) ?? pLimit(atOnce);
    if (turns.pendingCount >= waiting) {
      const message = `The tenant has ${atOnce} previews under way and ${waiting} waiting. Try again in a moment.`;
      throw new RefusedError("quota_exceeded", message);
    }
    this.#turns.set(tenant, turns);
    try {
      return await turns(work, AbortSignal.timeout(timeMs));
    } finally {
      if (turns.activeCount + turns.pendingCount === 0) this.#turns.delete(tenant);
    }
  }
}
