import { type Messenger, NoReplyError } from "@reprise/bus";
import {
  compilerQueries,
  type Diagnostic,
  executorQueries,
  type Plan,
  type Program,
  type RunError,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";

/** Long enough for an analyzer or an optimizer to be restarted. */
const WHILE_RESTARTING = { retryForMs: 15_000 };
/** How long a program that names an unknown tool waits for an executor to list the tools. */
const CATALOGUE_WAIT_MS = 20_000;
/** A little more than the analyzer itself waits for hints. */
const CHECK_WAIT_MS = 7_500;

export type Compiled =
  { readonly kind: "compiled"; readonly plan: Plan } | { readonly kind: "refused"; readonly error: RunError };

type Settings = Pick<Submission, "tenant" | "limits" | "options">;

/** Has the analyzer and the optimizer compile a program, and waits for the plan. */
export class Compiler {
  readonly #messenger: Messenger;

  constructor({ messenger }: { readonly messenger: Messenger }) {
    this.#messenger = messenger;
  }

  async compile(settings: Settings, program: Program): Promise<Compiled> {
    const compiled = await this.#compileOnce(settings, program);
    if (compiled.kind === "compiled" || compiled.error.name !== UNKNOWN_NAME_ERROR) return compiled;
    // The tool's server may have been added a moment ago.
    await this.#untilCatalogueIsCurrent(settings.tenant);
    return this.#compileOnce(settings, program);
  }

  /** Nothing depends on diagnostics, so there are none if the analyzer is slow or down. */
  async check({ tenant, limits }: Omit<Settings, "options">, program: Program): Promise<Diagnostic[]> {
    const request = { tenant, program, limits };
    const asked = this.#messenger.ask(compilerQueries.check, request, { timeoutMs: CHECK_WAIT_MS });
    return asked.then(
      ({ diagnostics }) => diagnostics,
      () => [],
    );
  }

  /** The error for a certain mistake. If the analyzer is slow or down there is none, and the run goes on. */
  async refusalOf(
    { tenant, limits }: Omit<Settings, "options">,
    program: Program,
  ): Promise<RunError | undefined> {
    const request = { tenant, program, limits };
    const asked = this.#messenger.ask(compilerQueries.refusal, request, { timeoutMs: CHECK_WAIT_MS });
    return asked.then(
      ({ error }) => error,
      () => undefined,
    );
  }

  async #compileOnce({ tenant, limits, options }: Settings, program: Program): Promise<Compiled> {
    const { analyze, optimize } = compilerQueries;
    const analyzed = await this.#messenger.ask(analyze, { tenant, program, limits }, WHILE_RESTARTING);
    if (analyzed.kind === "refused") return analyzed;
    const { analysis } = analyzed;
    const plan = await this.#messenger.ask(optimize, { tenant, analysis, options }, WHILE_RESTARTING);
    return { kind: "compiled", plan };
  }

  /** With no executor to be had, the catalogue in the log is all there is to go by. */
  async #untilCatalogueIsCurrent(tenant: string): Promise<void> {
    const options = { retryForMs: CATALOGUE_WAIT_MS, timeoutMs: CATALOGUE_WAIT_MS };
    try {
      await this.#messenger.ask(executorQueries.catalogue, { tenant }, options);
    } catch (error) {
      if (!(error instanceof NoReplyError)) throw error;
    }
  }
}
