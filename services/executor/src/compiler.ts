import type { Messenger } from "@reprise/bus";
import { compilerQueries, type Plan, type Program, type RunError, type Submission } from "@reprise/contracts";

/** Long enough for an analyzer or an optimizer to be restarted. */
const PATIENCE_MS = 15_000;

export type Compiled =
  { readonly kind: "compiled"; readonly plan: Plan } | { readonly kind: "refused"; readonly error: RunError };

/** Has the analyzer and the optimizer compile more code for a run that is under way. */
export class Compiler {
  readonly #messenger: Messenger;

  constructor(messenger: Messenger) {
    this.#messenger = messenger;
  }

  async compile({ tenant, limits, options }: Submission, program: Program): Promise<Compiled> {
    const patience = { retryForMs: PATIENCE_MS };
    const analyzed = await this.#messenger.ask(
      compilerQueries.analyze,
      { tenant, program, limits },
      patience,
    );
    if (analyzed.kind === "refused") return analyzed;
    const { analysis } = analyzed;
    const plan = await this.#messenger.ask(compilerQueries.optimize, { tenant, analysis, options }, patience);
    return { kind: "compiled", plan };
  }
}
