// Checks an analyzed program against its tenant's tools.
import { once } from "node:events";
import type { Messenger } from "@reprise/bus";
import { type CatalogueTool, type Diagnostic, learnerQueries, type RunError } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import type { JsonObject } from "@reprise/util/json";
import type { Analyzed } from "../analysis/analyze.ts";
import { WorkerPool } from "../workers/worker-pool.ts";
import { checkSchemas, DIAGNOSTICS_MAX } from "./schema-check.ts";
import type { TypeCheckRequest } from "./type-check.ts";

/** A larger program, or one whose tools have larger schemas, gets no hints from TypeScript. */
const SCRIPT_CHARS_MAX = 64 * 1024;
const SCHEMA_CHARS_MAX = 512 * 1024;
const TYPE_CHECK_CPU_MS = 2_000;
/** How long an asker waits for hints, which covers a worker's start. */
const TYPE_CHECK_WAIT_MS = 6_000;
const SHAPES_WAIT_MS = 500;
const WORKERS = { file: "type-check-worker.js", workersPerTenant: 1, heapMb: 160, idleMs: 60_000 };

type Results = Readonly<Record<string, JsonObject>>;
type Tools = ReadonlyMap<string, CatalogueTool>;

interface Dependencies {
  readonly control: Pick<Control, "catalogue">;
  readonly messenger: Pick<Messenger, "ask">;
  readonly logger: Pick<Logger, "warn">;
}

const byPosition = (a: Diagnostic, b: Diagnostic): number =>
  (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0);

export class Checker {
  readonly #dependencies: Dependencies;
  readonly #workers = new WorkerPool<TypeCheckRequest, Diagnostic[]>(WORKERS);
  /** A control view gives the same object until it changes. */
  readonly #tools = new WeakMap<object, Tools>();

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** The error for a program that has a certain mistake. It needs no worker, so no run ever waits for one. */
  async refusalOf(tenant: string, { uses }: Analyzed): Promise<RunError | undefined> {
    const errorsBy = async (view: "current" | "latest"): Promise<Diagnostic[]> =>
      checkSchemas(uses, await this.#toolsOf(tenant, view)).filter(({ severity }) => severity === "error");
    if ((await errorsBy("current")).length === 0) return undefined;
    // The tool may have changed a moment ago.
    const diagnostics = (await errorsBy("latest")).sort(byPosition);
    if (!diagnostics[0]) return undefined;
    const { severity: _severity, ...first } = diagnostics[0];
    return { name: "CheckError", ...first, ...(diagnostics.length > 1 && { details: { diagnostics } }) };
  }

  /** Errors and hints. Those of TypeScript are left out if it is slow or fails. */
  async diagnose(
    tenant: string,
    analyzed: Analyzed,
    results: Results = {},
  ): Promise<{ diagnostics: Diagnostic[]; isPartial: boolean }> {
    const tools = await this.#toolsOf(tenant, "latest");
    const found = checkSchemas(analyzed.uses, tools);
    const hints = await this.#typeHints(tenant, analyzed, tools, results).catch((err: unknown) => {
      this.#dependencies.logger.warn({ tenant, err }, "A program was not type-checked.");
      return undefined;
    });
    const isNew = (hint: Diagnostic): boolean => found.every((one) => byPosition(one, hint) !== 0);
    const diagnostics = [...found, ...(hints ?? []).filter(isNew)].slice(0, DIAGNOSTICS_MAX).sort(byPosition);
    return { diagnostics, isPartial: hints === undefined };
  }

  close(): Promise<void> {
    return this.#workers.close();
  }

  async #typeHints(
    tenant: string,
    { analysis, uses }: Analyzed,
    catalogue: Tools,
    results: Results,
  ): Promise<Diagnostic[] | undefined> {
    const { program, body } = analysis;
    if (program.kind !== "code" || body.kind !== "program" || body.script.text.length > SCRIPT_CHARS_MAX)
      return [];
    const usesByTool = Map.groupBy(uses, ({ tool }) => tool);
    const called = [...usesByTool.keys()].flatMap((id) => catalogue.get(id) ?? []);
    const shapes = await this.#shapesOf(tenant, called);
    const tools = called.map((tool) => ({
      ...tool,
      ...(results[tool.id] && { outputSchema: undefined }),
      observedSchema: results[tool.id] ?? shapes.get(tool.id),
      callees: usesByTool.get(tool.id)!.flatMap(({ callee }) => (callee ? [callee] : [])),
    }));
    const hasTypedResult = tools.some((tool) => tool.outputSchema ?? tool.observedSchema);
    if (!hasTypedResult || JSON.stringify(tools).length > SCHEMA_CHARS_MAX) return [];

    const { text, copied, freePrefix } = body.script;
    const request = { code: program.code, script: { text, copied, freePrefix }, tools };
    const unwanted = AbortSignal.timeout(TYPE_CHECK_WAIT_MS);
    const outcome = await Promise.race([
      this.#workers.run(tenant, request, { cpuMs: TYPE_CHECK_CPU_MS, unwanted }),
      once(unwanted, "abort").then(() => undefined),
    ]);
    return outcome?.kind === "done" ? outcome.result : undefined;
  }

  /** Without the learner, declared schemas are all there is to go by. */
  async #shapesOf(
    tenant: string,
    called: readonly CatalogueTool[],
  ): Promise<ReadonlyMap<string, JsonObject>> {
    const tools = called.filter(({ outputSchema }) => !outputSchema).map(({ id }) => id);
    if (tools.length === 0) return new Map();
    const { shapes } = await this.#dependencies.messenger
      .ask(learnerQueries.shapes, { tenant, tools }, { timeoutMs: SHAPES_WAIT_MS })
      .catch(() => ({ shapes: [] }));
    return new Map(shapes.map(({ tool, schema }) => [tool, schema]));
  }

  /** Nothing is told of a tool that policy denies. */
  async #toolsOf(tenant: string, view: "current" | "latest"): Promise<Tools> {
    const servers = await this.#dependencies.control.catalogue[view](tenant);
    if (!this.#tools.has(servers)) {
      const allowed = servers.flatMap(({ tools }) => tools).filter(({ verdict }) => verdict !== "deny");
      this.#tools.set(servers, new Map(allowed.map((tool) => [tool.id, tool])));
    }
    return this.#tools.get(servers)!;
  }
}
