// The analyzer's work for a tenant: finds the program that a submission means, and analyses it against the catalogue.
import { createHash } from "node:crypto";
import { NoReplyError } from "@reprise/bus";
import {
  handOffs,
  learnerQueries,
  type Limits,
  type Program,
  RefusedError,
  type RunError,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import { compileHandOff, TenantCache } from "@reprise/platform/compiling";
import type { ServiceContext } from "@reprise/platform/context";
import type { HandOffDelivery } from "@reprise/platform/nest";
import { lookUp } from "@reprise/util/tool-names";
import { directoryOf, type ToolDirectory } from "../passes/semantics/tool-directory.ts";
import { writeValue } from "../task-list/references.ts";
import { type AnalysisResult, sourceText } from "./analyze.ts";
import { BoundedAnalyzer } from "./bounded-analyzer.ts";

const LEARNER_WAIT_MS = 5_000;

type Resolved =
  { readonly kind: "program"; readonly program: Program } | Extract<AnalysisResult, { kind: "refused" }>;

interface Digested {
  readonly directory: ToolDirectory;
  readonly digest: string;
}

export class Analyzer {
  readonly #context: ServiceContext;
  readonly #analyzer = new BoundedAnalyzer();
  readonly #cache = new TenantCache<AnalysisResult>();
  /** A control view gives the same object until it changes. */
  readonly #directories = new WeakMap<object, Digested & { readonly capabilities: object }>();

  constructor(context: ServiceContext) {
    this.#context = context;
  }

  onSubmitted(submission: Submission, delivery: HandOffDelivery): Promise<void> {
    return compileHandOff(this.#context, submission, delivery, async () => {
      const { tenant, limits, run } = submission;
      const resolved = await this.#programOf(submission);
      const result =
        resolved.kind === "program"
          ? await this.analyze(tenant, resolved.program, limits, delivery.stopping)
          : resolved;
      if (result.kind === "refused") return result.error;
      const message = { tenant, submission, analysis: result.analysis };
      const options = { dedupeId: `${run}.built`, isRelay: true };
      await this.#context.messenger.handOff(handOffs.dagBuilt, message, options);
      return undefined;
    });
  }

  async analyze(
    tenant: string,
    program: Program,
    limits: Limits,
    signal = new AbortController().signal,
  ): Promise<AnalysisResult> {
    const { sourceBytes, nestingDepth } = limits;
    const attempt = async (view: "current" | "latest"): Promise<AnalysisResult> => {
      const { directory, digest } = await this.#directory(tenant, view);
      const key = [digest, sourceBytes, nestingDepth, program.kind, sourceText(program)];
      const known = this.#cache.get(tenant, key);
      if (known) return known;
      const result = await this.#analyzer.analyze(
        tenant,
        { program, limits: { sourceBytes, nestingDepth }, directory },
        signal,
      );
      // A time-out may have been the machine's fault.
      if (result.kind === "analyzed" || result.error.name !== "LimitError")
        this.#cache.set(tenant, key, result);
      return result;
    };
    const result = await attempt("current");
    if (result.kind === "analyzed" || result.error.name !== UNKNOWN_NAME_ERROR) return result;
    return attempt("latest");
  }

  forget(tenant: string): void {
    this.#cache.forget(tenant);
  }

  async #directory(tenant: string, view: "current" | "latest"): Promise<Digested> {
    const { control } = this.#context;
    const [servers, capabilities] = await Promise.all([
      control.catalogue[view](tenant),
      control.capabilities[view](tenant),
    ]);
    const known = this.#directories.get(servers);
    if (known?.capabilities === capabilities) return known;
    const directory = directoryOf(servers, capabilities);
    const digest = createHash("sha256").update(JSON.stringify(directory)).digest("hex");
    this.#directories.set(servers, { directory, digest, capabilities });
    return { directory, digest };
  }

  async #programOf({ tenant, source, args, intent = "" }: Submission): Promise<Resolved> {
    if (source.kind === "code" || source.kind === "tasks") return { kind: "program", program: source };
    if (source.kind === "capability") return this.#callOf(tenant, source.name, "args");
    try {
      const options = { retryForMs: LEARNER_WAIT_MS };
      const match = await this.#context.messenger.ask(
        learnerQueries.match,
        { tenant, intent, args },
        options,
      );
      if (match.kind === "unmatched") return unmatched(match.reason, match.suggestions);
      // What the caller gave wins over what was read from the intent.
      return await this.#callOf(tenant, match.name, `{ ...${writeValue(match.args)}, ...args }`);
    } catch (thrown) {
      if (!(thrown instanceof NoReplyError || thrown instanceof RefusedError)) throw thrown;
      return unmatched(
        "The learner is not available to match an intent. Send code, or name a capability.",
        null,
      );
    }
  }

  async #callOf(tenant: string, name: string, args: string): Promise<Resolved> {
    const found = lookUp(await this.#context.control.capabilities.latest(tenant), name, "capability");
    if (found.kind !== "found")
      return { kind: "refused", error: { name: UNKNOWN_NAME_ERROR, message: found.message } };
    const code = `return await capabilities[${JSON.stringify(found.found.name)}](${args});`;
    return { kind: "program", program: { kind: "code", code } };
  }
}

function unmatched(message: string, suggestions: NonNullable<RunError["details"]> | null): Resolved {
  return {
    kind: "refused",
    error: { name: "NoMatchError", message, details: { suggestions: suggestions ?? [] } },
  };
}
