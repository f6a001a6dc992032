// Finds the program that a submission means, analyzes it, and hands the run on to the optimizer.
import { NoReplyError } from "@reprise/bus";
import {
  handOffs,
  learnerQueries,
  type Program,
  RefusedError,
  type RunError,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { compileHandOff, dedupeIdOf, type StageDependencies } from "@reprise/platform/compiling";
import type { HandOffDelivery } from "@reprise/platform/nest";
import { lookUp } from "@reprise/util/tool-names";
import type { Analyzer } from "../analysis/analyzer.ts";
import type { Checker } from "../checking/checker.ts";
import { writeValue } from "../task-list/references.ts";

const LEARNER_WAIT_MS = 5_000;

export type Resolved = Program | { readonly kind: "refused"; readonly error: RunError };

interface Dependencies extends StageDependencies {
  readonly analyzer: Analyzer;
  readonly checker: Checker;
  readonly control: Pick<Control, "capabilities">;
}

export class SubmissionHandler {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  handle(submission: Submission, delivery: HandOffDelivery): Promise<void> {
    const { analyzer, checker, messenger } = this.#dependencies;
    const { tenant, limits } = submission;
    return compileHandOff(this.#dependencies, submission, delivery, async () => {
      const program = await this.programOf(submission);
      if (program.kind === "refused") return program.error;
      const result = await analyzer.analyze(tenant, program, limits, delivery.stopping);
      if (result.kind === "refused") return result.error;
      const refusal = submission.check ? await checker.refusalOf(tenant, result) : undefined;
      if (refusal) return refusal;
      const message = { tenant, submission, analysis: result.analysis };
      const options = { dedupeId: dedupeIdOf(submission, "built"), isRelay: true, isBrief: true };
      await messenger.handOff(handOffs.dagBuilt, message, options);
      return undefined;
    });
  }

  async programOf({ tenant, source, args, intent = "" }: Submission): Promise<Resolved> {
    if (source.kind === "code" || source.kind === "tasks") return source;
    if (source.kind === "capability") return this.#callOf(tenant, source.name, "args");
    const { messenger } = this.#dependencies;
    try {
      const options = { retryForMs: LEARNER_WAIT_MS };
      const match = await messenger.ask(learnerQueries.match, { tenant, intent, args }, options);
      if (match.kind === "unmatched") return unmatched(match.reason, match.suggestions ?? []);
      // What the caller gave wins over what was read from the intent.
      return await this.#callOf(tenant, match.name, `{ ...${writeValue(match.args)}, ...args }`);
    } catch (thrown) {
      if (!(thrown instanceof NoReplyError || thrown instanceof RefusedError)) throw thrown;
      return unmatched("The learner is not available to match an intent. Send code, or name a capability.");
    }
  }

  async #callOf(tenant: string, name: string, args: string): Promise<Resolved> {
    const found = lookUp(await this.#dependencies.control.capabilities.latest(tenant), name, "capability");
    if (found.kind !== "found")
      return { kind: "refused", error: { name: UNKNOWN_NAME_ERROR, message: found.message } };
    const code = `return await capabilities[${JSON.stringify(found.found.name)}](${args});`;
    return { kind: "code", code };
  }
}

function unmatched(message: string, suggestions: RunError["details"] = []): Resolved {
  return {
    kind: "refused",
    error: { name: "NoMatchError", message, details: { suggestions } },
  };
}
