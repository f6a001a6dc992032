// Analyzes a program against its tenant's catalogue, and caches the result.
import { hash } from "node:crypto";
import { type Limits, type Program, UNKNOWN_NAME_ERROR } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { TenantCache } from "@reprise/platform/compiling";
import { directoryOf, type ToolDirectory } from "../passes/semantics/tool-directory.ts";
import { type AnalysisResult, sourceText } from "./analyze.ts";
import type { BoundedAnalyzer } from "./bounded-analyzer.ts";

interface Dependencies {
  readonly control: Pick<Control, "catalogue" | "capabilities">;
  readonly bounded: BoundedAnalyzer;
}

interface HashedDirectory {
  readonly directory: ToolDirectory;
  readonly digest: string;
}

export class Analyzer {
  readonly #dependencies: Dependencies;
  readonly #cache = new TenantCache<AnalysisResult>();
  /** A control view gives the same object until it changes. */
  readonly #directories = new WeakMap<object, HashedDirectory & { readonly capabilities: object }>();

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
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
      const request = { program, limits: { sourceBytes, nestingDepth }, directory };
      const result = await this.#dependencies.bounded.analyze(tenant, request, signal);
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

  async #directory(tenant: string, view: "current" | "latest"): Promise<HashedDirectory> {
    const { control } = this.#dependencies;
    const [servers, capabilities] = await Promise.all([
      control.catalogue[view](tenant),
      control.capabilities[view](tenant),
    ]);
    const known = this.#directories.get(servers);
    if (known?.capabilities === capabilities) return known;
    const directory = directoryOf(servers, capabilities);
    const digest = hash("sha256", JSON.stringify(directory));
    this.#directories.set(servers, { directory, digest, capabilities });
    return { directory, digest };
  }
}
