import { createHash, createHmac } from "node:crypto";
import type { ServerEntry, ServerPolicy } from "@reprise/config";
import { canonicalJson, type CatalogueServer } from "@reprise/contracts";
import type { Amendments } from "@reprise/control";
import type { ServiceContext } from "@reprise/service";
import { type ListedTool, matchRules, rulingOf, type ServerState, Upstream, Vault } from "@reprise/upstream";
import { TIMER_MS_MAX } from "@reprise/waiting";
import type { ResolvedTool } from "./toolbox.ts";

const HOUR_MS = 3_600_000;
const STARTING = "It is still starting.";

export interface ServerDefinition {
  readonly tenant: string;
  readonly name: string;
  readonly entry: ServerEntry;
  readonly policy: ServerPolicy | undefined;
}

export interface ResolvedServer extends Omit<CatalogueServer, "tools"> {
  readonly tools: readonly ResolvedTool[];
}

function digestOf({ description, inputSchema, outputSchema }: ListedTool): string {
  return createHash("sha256")
    .update(canonicalJson({ description, inputSchema, outputSchema }))
    .digest("hex")
    .slice(0, 32);
}

/** Keyed, because an entry holds secrets. Time-outs and the like do not change which tools a server has. */
function sourceOf(entry: ServerEntry, secretKey: Buffer): string {
  const { disabledTools } = entry;
  const identity =
    entry.transport === "stdio"
      ? [entry.command, entry.args, entry.env, entry.cwd]
      : [entry.url, entry.headers, entry.oauth];
  return createHmac("sha256", secretKey)
    .update(canonicalJson(["catalogue source", identity, disabledTools]))
    .digest("hex")
    .slice(0, 32);
}

/** A server that stays down words each failure a little differently after the first sentence, and that is no news. */
function gistOf(problem: string): string {
  return problem.split(/[.:]\s/, 1).join();
}

/** One of a tenant's servers: its connection, and its tools as they were last listed. */
export class ServerTools {
  readonly upstream: Upstream;
  /** Settles once this process has tried to list the server. */
  readonly listed: Promise<void>;
  /** Whether the stored catalogue holds this very entry's tools, so that nobody need wait for the listing. */
  readonly isKnown: boolean;
  readonly #definition: ServerDefinition;
  readonly #source: string;
  readonly #warn: (message: string) => void;
  readonly #warned = new Set<string>();
  #tools: readonly (ListedTool & { digest: string })[];
  #problem: string | undefined;
  #resolved: { amendments: Amendments; server: ResolvedServer } | undefined;

  constructor(
    context: ServiceContext,
    definition: ServerDefinition,
    stored: CatalogueServer | undefined,
    onChange: () => void,
  ) {
    const { tenant, name, entry } = definition;
    const logger = context.logger.child({ tenant, server: name });
    this.#definition = definition;
    this.#source = sourceOf(entry, context.secretKey);
    this.#warn = (message) => {
      if (!this.#warned.has(message)) logger.warn(message);
      this.#warned.add(message);
    };
    const known =
      stored?.source === this.#source && (stored.status === "up" || stored.tools.length > 0)
        ? stored
        : undefined;
    this.isKnown = known !== undefined;
    this.#tools = known?.tools.map((tool) => ({ ...tool, hint: tool.hint ?? "write" })) ?? [];
    this.#problem = known ? known.problem : STARTING;
    let lastFault: string | undefined;
    this.upstream = new Upstream({
      name,
      entry,
      valueBytes: context.config.limits.valueBytes,
      sessionIdleMs: Math.min(context.config.decisions.expireAfterMs + HOUR_MS, TIMER_MS_MAX),
      vault: new Vault(context.bus.records, tenant, context.secretKey),
      warn: this.#warn,
      onState: (state) => {
        const fault = state.status === "down" ? gistOf(state.problem) : undefined;
        if (fault !== undefined && fault === lastFault) return;
        if (state.status === "down") logger.warn({ problem: state.problem }, "The server is down.");
        else if (lastFault !== undefined) logger.info("The server is up again.");
        lastFault = fault;
        if (this.#take(state)) onChange();
      },
    });
    this.listed = this.upstream.refresh();
  }

  /** The same object until the tools or the amendments change. */
  resolved(amendments: Amendments): ResolvedServer {
    if (this.#resolved?.amendments !== amendments)
      this.#resolved = { amendments, server: this.#resolve(amendments) };
    return this.#resolved.server;
  }

  /** Says whether anything changed. */
  #take(state: ServerState): boolean {
    const summary = (): string =>
      JSON.stringify([this.#problem, this.#tools.map(({ name, digest, hint }) => [name, digest, hint])]);
    const before = summary();
    this.#problem = state.status === "down" ? state.problem : undefined;
    if (state.status === "up") {
      const { entry, policy } = this.#definition;
      const enabled = state.tools.filter(({ name }) => !entry.disabledTools.includes(name));
      this.#tools = enabled
        .map((tool) => ({ ...tool, digest: digestOf(tool) }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      matchRules(policy, state.tools).strays.forEach(this.#warn);
    }
    this.#resolved = undefined;
    return summary() !== before;
  }

  #resolve(amendments: Amendments): ResolvedServer {
    const { name: server, entry, policy } = this.#definition;
    // A disabled tool keeps its rule, which would otherwise pass to one with a similar name.
    const { rules } = matchRules(policy, [...this.#tools, ...entry.disabledTools.map((name) => ({ name }))]);
    const parallel = entry.parallel && !entry.stateful;
    const tools = this.#tools.map(
      ({ name, description, inputSchema, outputSchema, hint, digest }): ResolvedTool => {
        const id = `${server}:${name}`;
        const ruling = rulingOf({
          serverMode: policy?.approvalMode,
          rule: rules.get(name),
          hint,
          amendment: amendments.get(id),
        });
        const definition = {
          id,
          server,
          name,
          description,
          inputSchema,
          ...(outputSchema && { outputSchema }),
          hint,
          digest,
        };
        // What a stateful server answers depends on the session, so no result stands in for another call.
        const treatment = entry.stateful ? { effect: ruling.effect, verdict: ruling.verdict } : ruling;
        return { ...definition, ...treatment, parallel, stateful: entry.stateful };
      },
    );
    const health =
      this.#problem === undefined
        ? { status: "up" as const }
        : { status: "down" as const, problem: this.#problem, starting: this.#problem === STARTING };
    return { name: server, ...health, parallel, source: this.#source, tools };
  }
}
