import { randomUUID } from "node:crypto";
import type { Bus, Messenger, Stop } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type PastCall,
  type Prediction,
  PREDICTION_INTENT_CHARS_MAX,
  predictionQueries,
  type RunEvent,
} from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import type { RunState } from "@reprise/run";
import { canonicalJson, type Json, type JsonObject } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { LRUCache } from "lru-cache";
import { actingPerson, cacheScopeOf } from "../calls/acting-person.ts";
import { checkPolicy } from "../calls/policy-check.ts";
import type { CachedCall, ReadCache } from "../calls/read-cache.ts";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";
import { latestCalls, pastCallOf } from "./past-calls.ts";
import { SpeculationBudget } from "./speculation-budget.ts";
import { TotalsWriter } from "./speculation-totals.ts";
import { type ReadUsage, SpeculativeRead } from "./speculative-read.ts";

/** Tells the other executors, whose parked reads a write makes stale too. */
const WRITE_SIGNAL = "speculation.write";
const AGENTS_MAX = 500;
/** Runs that are further apart than this are not consecutive. */
const HISTORY_GAP_MS = 5 * 60_000;
const HISTORY_CALLS_MAX = 40;
const HISTORY_FETCHES_MAX = 1000;
/** A fetched result may lead to the next prediction, for as long as the chain as a whole stays confident. */
const CHAIN_READS_MAX = 3;
const PREDICTION_TIMEOUT_MS = 5000;

interface Dependencies {
  readonly bus: Pick<Bus, "records" | "signals">;
  readonly messenger: Messenger;
  readonly logger: Logger;
  readonly settings: Config["speculation"];
  readonly toolbox: Toolbox;
}

/** One agent's consecutive runs. */
interface AgentHistory {
  /** Of the runs that have ended. */
  calls: readonly PastCall[];
  /** Moves on whenever the agent does, which makes a prediction that is under way out of date. */
  turn: number;
  readonly fetched: Set<string>;
}

const agentOf = ({ submission: { tenant, by } }: RunState): string => `${tenant} ${by.id}`;
const keyOf = ({ tool, args }: PastCall): string => canonicalJson([tool, args]);

/** Fetches the read that an agent will probably make next, while it thinks or waits for a decision. */
export class Speculator implements ReadCache {
  readonly name = "speculation";
  readonly #id = randomUUID();
  readonly #dependencies: Dependencies;
  readonly #totals: TotalsWriter;
  readonly #histories = new LRUCache<string, AgentHistory>({ max: AGENTS_MAX, ttl: HISTORY_GAP_MS });
  readonly #budgets = new Map<string, SpeculationBudget>();
  /** By tenant, then by agent, sign-in and call. */
  readonly #parked = new Map<string, Map<string, SpeculativeRead>>();
  #stopListening: Stop | undefined;

  private constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
    this.#totals = new TotalsWriter(dependencies.bus.records, dependencies.logger);
  }

  static async start(dependencies: Dependencies): Promise<Speculator> {
    const speculator = new Speculator(dependencies);
    speculator.#stopListening = await dependencies.bus.signals.listen(WRITE_SIGNAL, (tenant, sender) => {
      if (sender !== speculator.#id) speculator.#discard(tenant);
    });
    return speculator;
  }

  async lookUp({ state, tool, args }: CachedCall): Promise<{ readonly value: Json } | { keep?: undefined }> {
    if (!state.submission.options.speculation) return {};
    this.#historyOf(state).turn += 1;
    const scope = await cacheScopeOf(this.#dependencies.toolbox, state, tool);
    if (scope === undefined) return {};
    const parked = this.#parked
      .get(state.submission.tenant)
      ?.get(agentOf(state) + scope + keyOf({ tool: tool.id, args }));
    const value = this.#mayFetch(state, tool, args) ? await parked?.claim(tool) : undefined;
    return value === undefined ? {} : { value };
  }

  /** A write on one server can change what another reads, so any write discards all that is parked. */
  async invalidate(tenant: string): Promise<void> {
    this.#discard(tenant);
    this.#dependencies.bus.signals.broadcast(WRITE_SIGNAL, tenant, this.#id, { mayDelay: true });
  }

  observe({ type }: RunEvent, state: RunState): void {
    if (!state.submission.options.speculation || (type !== "run.waiting" && type !== "run.ended")) return;
    this.#lookAhead(state, type === "run.ended").catch((error: unknown) =>
      this.#dependencies.logger.debug({ err: error }, "Nothing was fetched early"),
    );
  }

  forget(tenant: string): void {
    this.#discard(tenant);
    this.#histories.purgeStale();
    const agents = [...this.#histories.keys()].filter((agent) => agent.startsWith(`${tenant} `));
    for (const agent of agents) this.#histories.delete(agent);
  }

  async stop(): Promise<void> {
    this.#histories.clear();
    for (const tenant of this.#parked.keys()) this.#discard(tenant);
    await this.#stopListening?.();
    await this.#totals.flushed();
  }

  async #lookAhead(state: RunState, hasEnded: boolean): Promise<void> {
    const history = this.#historyOf(state);
    const made = latestCalls(state, (call) => call.phase === "gated" || call.outcome !== undefined);
    const calls = [...history.calls, ...made.map(pastCallOf)].slice(-HISTORY_CALLS_MAX);
    if (hasEnded) history.calls = calls;
    const turn = (history.turn += 1);
    // The write that the run waits to make would discard whatever was fetched now.
    if (calls.length === 0 || [...state.openCalls].some((id) => state.calls.get(id)?.effect !== "read"))
      return;
    // No prediction could be used, and each costs the learner a search.
    if (!(await this.#dependencies.toolbox.toleratesStaleness(state.submission.tenant))) return;
    const isCurrent = (): boolean => this.#histories.peek(agentOf(state))?.turn === turn;
    await this.#follow(state, history, calls, isCurrent);
  }

  async #follow(
    state: RunState,
    history: AgentHistory,
    past: readonly PastCall[],
    isCurrent: () => boolean,
  ): Promise<void> {
    const { tenant } = state.submission;
    const budget = this.#budgetOf(tenant);
    const calls = [...past];
    let confidence = 1;
    for (let depth = 0; depth < CHAIN_READS_MAX && budget.isOpen(Date.now()); depth += 1) {
      const best = await this.#predict(state, calls);
      confidence *= best?.confidence ?? 0;
      if (!best?.args || confidence <= this.#dependencies.settings.confidence) return;
      const { args } = best;
      const lookup = await this.#dependencies.toolbox.resolve(tenant, pathOfTool(best.tool));
      if (lookup.kind !== "found" || !this.#mayFetch(state, lookup.found, args)) return;
      const tool = lookup.found;
      const key = keyOf({ tool: tool.id, args });
      const scope = await cacheScopeOf(this.#dependencies.toolbox, state, tool);
      if (scope === undefined) return;
      // A call that is made again is polling, and wants a fresh answer.
      const isRepeat = history.fetched.has(key) || calls.some((call) => keyOf(call) === key);
      if (isRepeat || !isCurrent() || !budget.isOpen(Date.now())) return;

      history.fetched.add(key);
      if (history.fetched.size > HISTORY_FETCHES_MAX)
        history.fetched.delete(history.fetched.keys().next().value!);
      const value = await this.#park(state, scope, tool, args).value;
      if (value === undefined) return;
      calls.push(pastCallOf({ tool: tool.id, args, outcome: { kind: "value", value } }));
    }
  }

  async #predict({ submission }: RunState, calls: PastCall[]): Promise<Prediction | undefined> {
    const request = {
      tenant: submission.tenant,
      intent: submission.intent?.slice(0, PREDICTION_INTENT_CHARS_MAX),
      calls,
    };
    const options = { timeoutMs: PREDICTION_TIMEOUT_MS };
    return (await this.#dependencies.messenger.ask(predictionQueries.predict, request, options))
      .predictions[0];
  }

  /** The learner only advises: what may be sent is decided here, by the policy as it is now. */
  #mayFetch(state: RunState, tool: ResolvedTool, args: JsonObject): boolean {
    const isHarmless = tool.effect === "read" && !tool.stateful && (tool.staleOkMs ?? 0) > 0;
    const isAllowed = checkPolicy(state, tool, args).verdict === "allow";
    return isHarmless && isAllowed && this.#dependencies.toolbox.checkArguments(tool, args) === undefined;
  }

  #park(state: RunState, scope: string, tool: ResolvedTool, args: JsonObject): SpeculativeRead {
    const { tenant, run } = state.submission;
    const caller = { tenant, run, person: actingPerson(state, tool) };
    const key = agentOf(state) + scope + keyOf({ tool: tool.id, args });
    const reads = this.#parked.get(tenant) ?? new Map<string, SpeculativeRead>();
    reads.get(key)?.discard();
    const read = new SpeculativeRead(this.#dependencies.toolbox, caller, tool, args, (usage) => {
      reads.delete(key);
      this.#account(tenant, usage);
    });
    this.#parked.set(tenant, reads.set(key, read));
    this.#budgetOf(tenant).spend(Date.now());
    this.#totals.add(tenant, { fetched: 1 });
    return read;
  }

  #account(tenant: string, usage: ReadUsage): void {
    const pausedUntil = this.#budgetOf(tenant).record(usage.isHit, Date.now());
    this.#totals.add(tenant, {
      ...(usage.isHit ? { hits: 1, savedMs: usage.savedMs } : { wasted: 1 }),
      pausedUntil,
    });
  }

  #discard(tenant: string): void {
    for (const read of this.#parked.get(tenant)?.values() ?? []) read.discard();
  }

  #historyOf(state: RunState): AgentHistory {
    const history = this.#histories.get(agentOf(state)) ?? { calls: [], turn: 0, fetched: new Set() };
    this.#histories.set(agentOf(state), history, { ttl: HISTORY_GAP_MS });
    return history;
  }

  #budgetOf(tenant: string): SpeculationBudget {
    const budget =
      this.#budgets.get(tenant) ?? new SpeculationBudget(this.#dependencies.settings.readsPerMinute);
    this.#budgets.set(tenant, budget);
    return budget;
  }
}
