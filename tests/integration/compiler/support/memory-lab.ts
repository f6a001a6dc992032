// A few tools that live in memory, for tests that run thousands of programs.
import {
  type Analysis,
  type CatalogueServer,
  type CatalogueTool,
  DEFAULT_LIMITS,
  type Plan,
} from "@reprise/contracts";
import { analyze, directoryOf } from "@reprise/services/analyzer";
import { optimize, type PlanOptions } from "@reprise/services/optimizer";
import type { Json, JsonObject } from "@reprise/util/json";

export type Answer = { kind: "value"; value: Json } | { kind: "error"; message: string };

const USERS = [
  { id: 1, name: "Ana", active: true },
  { id: 2, name: "Bé", active: false },
  { id: 3, name: "陈", active: true },
];
const READS = ["echo", "get", "user", "users", "fail"];
const WRITES = ["set", "append"];

function server(name: string, verdict: CatalogueTool["verdict"], parallel: boolean): CatalogueServer {
  const tools = [...READS, ...WRITES].map((tool) => ({
    id: `${name}:${tool}`,
    server: name,
    name: tool,
    description: "",
    inputSchema: { type: "object" },
    effect: READS.includes(tool) ? ("read" as const) : ("write" as const),
    verdict,
    digest: tool,
  }));
  return { name, status: "up", parallel, tools };
}

export const SERVERS = [
  server("lab", "allow", true),
  server("gated", "ask", true),
  server("serial", "allow", false),
];

export class MemoryLab {
  readonly writes: { tool: string; args: JsonObject }[] = [];
  readonly #store = new Map<string, Json>();

  call(tool: string, args: JsonObject): Answer {
    const key = JSON.stringify(args.key);
    const value = args.value ?? null;
    if (WRITES.includes(tool)) {
      this.writes.push({ tool, args });
      this.#store.set(key, tool === "set" ? value : [this.#store.get(key) ?? null, value]);
    }
    const user = USERS.find(({ id }) => id === args.id);
    if (tool === "fail" || (tool === "user" && !user))
      return { kind: "error", message: `no ${JSON.stringify(args)}` };
    const values: Record<string, Json | undefined> = {
      echo: { value },
      get: { value: this.#store.get(key) ?? null },
      users: USERS,
      user,
    };
    return { kind: "value", value: structuredClone(values[tool] ?? { count: this.writes.length }) };
  }
}

const directory = directoryOf(SERVERS, []);

export function analysisOf(code: string): Analysis {
  const result = analyze({ program: { kind: "code", code }, limits: DEFAULT_LIMITS, directory });
  if (result.kind === "refused") throw new Error(`Refused: ${JSON.stringify(result.error)}`);
  return result.analysis;
}

export function planOf(analysis: Analysis, options: Partial<PlanOptions> = {}): Plan {
  return optimize(analysis, { fusion: "full", maxFusionSize: 10, parallel: true, ...options });
}

export function compile(code: string, options?: Partial<PlanOptions>): Plan {
  return planOf(analysisOf(code), options);
}
