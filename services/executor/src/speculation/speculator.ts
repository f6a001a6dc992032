import { randomUUID } from "node:crypto";
import type { Stop } from "@reprise/bus";
import {
  PREDICTION_INTENT_CHARS_MAX,
  predictionQueries,
  type PastCall,
  type Prediction,
  type RunEvent,
} from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import type { RunState } from "@reprise/run";
import { canonicalJson, type Json, type JsonObject } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { LRUCache } from "lru-cache";
import { judge } from "../calls/judge.ts";
import type { RunCall, Shortcut } from "../calls/shortcut.ts";
import { latestCalls, pastCallOf } from "../replan/past-calls.ts";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";
import { Allowance } from "./allowance.ts";
import { Ledger } from "./ledger.ts";
import { type Fate, ParkedRead } from "./parked-read.ts";

/** Tells the other executors, whose parked reads a write makes stale too. */
const WRITE_SIGNAL = "speculation.write";
const SESSIONS_MAX = 500;
/** Runs that are further apart than this are not consecutive. */
const SESSION_GAP_MS = 5 * 60_000;
const SESSION_CALLS_MAX = 40;
const SESSION_FETCHES_MAX = 1000;
/** A fetched result may lead to the next prediction, for as long as the chain as a whole stays confident. */
const CHAIN_READS_MAX = 3;
const PREDICTION_TIMEOUT_MS = 5000;

/** One agent's consecutive runs. */
interface Session {
  /** Of the runs that have ended. */
  calls: readonly PastCall[];
  /** Moves on whenever the agent does, which makes a prediction that is under way out of date. */
  turn: number;
  readonly fetched: Set<string>;
}

const agentOf = ({ submission: { tenant, by } }: RunState): string => `${tenant} ${by.id}`;
const keyOf = ({ tool, args }: PastCall): string => canonicalJson([tool, args]);

/** Fetches the read that an agent will probably make next, while it thinks or waits for a decision. */
export class Speculator implements Shortcut {
  readonly name = "speculation";
  readonly #id = randomUUID();
  readonly #context: ServiceContext;
  readonly #toolbox: Toolbox;
  readonly #ledger: Ledger;
  readonly #sessions = new LRUCache<string, Session>({ max: SESSIONS_MAX, ttl: SESSION_GAP_MS });
  readonly #allowances = new Map<string, Allowance>();
  /** By tenant, then by agent and call. */
  readonly #parked = new Map<string, Map<string, ParkedRead>>();
  #stopListening: Stop | undefined;

  private constructor(context: ServiceContext, toolbox: Toolbox) {
    this.#context = context;
    this.#toolbox = toolbox;
    this.#ledger = new Ledger(context.bus.records, context.logger);
  }

  static async start(context: ServiceContext, toolbox: Toolbox): Promise<Speculator> {
    const speculator = new Speculator(context, toolbox);
    speculator.#stopListening = await context.bus.signals.listen(WRITE_SIGNAL, (tenant, sender) => {
      if (sender !== speculator.#id) speculator.#discard(tenant);
    });
    return speculator;
  }

  async lookUp({ state, tool, args }: RunCall): Promise<{ readonly value: Json } | { keep?: undefined }> {
    if (!state.submission.options.speculation) return {};
    this.#sessionOf(state).turn += 1;
    const parked = this.#parked
      .get(state.submission.tenant)
      ?.get(agentOf(state) + keyOf({ tool: tool.id, args }));
    const value = this.#mayFetch(state, tool, args) ? await parked?.claim(tool) : undefined;
    return value === undefined ? {} : { value };
  }

  /** A write on one server can change what another reads, so any write discards all that is parked. */
  async invalidate(tenant: string): Promise<void> {
    this.#discard(tenant);
    this.#context.bus.signals.broadcast(WRITE_SIGNAL, tenant, this.#id);
  }

  observe({ type }: RunEvent, state: RunState): void {
    if (!state.submission.options.speculation || (type !== "run.waiting" && type !== "run.ended")) return;
    this.#lookAhead(state, type === "run.ended").catch((error: unknown) =>
      this.#context.logger.debug({ err: error }, "Nothing was fetched early"),
    );
  }

  forget(tenant: string): void {
    this.#discard(tenant);
    this.#sessions.purgeStale();
    const agents = [...this.#sessions.keys()].filter((agent) => agent.startsWith(`${tenant} `));
    for (const agent of agents) this.#sessions.delete(agent);
  }

  async stop(): Promise<void> {
    this.#sessions.clear();
    for (const tenant of this.#parked.keys()) this.#discard(tenant);
    await this.#stopListening?.();
    await this.#ledger.flushed();
  }

  async #lookAhead(state: RunState, hasEnded: boolean): Promise<void> {
    const session = this.#sessionOf(state);
    const made = latestCalls(state, (call) => call.phase === "gated" || call.outcome !== undefined);
    const calls = [...session.calls, ...made.map(pastCallOf)].slice(-SESSION_CALLS_MAX);
    if (hasEnded) session.calls = calls;
    const turn = (session.turn += 1);
    // The write that the run waits to make would discard whatever was fetched now.
    if (calls.length === 0 || [...state.openCalls].some((id) => state.calls.get(id)?.effect !== "read"))
      return;
    const isCurrent = (): boolean => this.#sessions.peek(agentOf(state))?.turn === turn;
    await this.#follow(state, session, calls, isCurrent);
  }

  async #follow(
    state: RunState,
    session: Session,
    past: readonly PastCall[],
    isCurrent: () => boolean,
  ): Promise<void> {
    const { tenant } = state.submission;
    const allowance = this.#allowanceOf(tenant);
    const calls = [...past];
    let confidence = 1;
    for (let depth = 0; depth < CHAIN_READS_MAX && allowance.isOpen(Date.now()); depth += 1) {
      const best = await this.#predict(state, calls);
      confidence *= best?.confidence ?? 0;
      if (!best?.args || confidence <= this.#context.config.speculation.confidence) return;
      const { args } = best;
      const lookup = await this.#toolbox.resolve(tenant, pathOfTool(best.tool));
      if (lookup.kind !== "found" || !this.#mayFetch(state, lookup.found, args)) return;
      const tool = lookup.found;
      const key = keyOf({ tool: tool.id, args });
      // A call that is made again is polling, and wants a fresh answer.
      const isRepeat = session.fetched.has(key) || calls.some((call) => keyOf(call) === key);
      if (isRepeat || !isCurrent() || !allowance.isOpen(Date.now())) return;

      session.fetched.add(key);
      if (session.fetched.size > SESSION_FETCHES_MAX)
        session.fetched.delete(session.fetched.keys().next().value!);
      const value = await this.#park(state, tool, args).value;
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
    return (await this.#context.messenger.ask(predictionQueries.predict, request, options)).predictions[0];
  }

  /** The learner only advises: what may be sent is decided here, by the policy as it is now. */
  #mayFetch(state: RunState, tool: ResolvedTool, args: JsonObject): boolean {
    const isHarmless = tool.effect === "read" && !tool.stateful && (tool.staleOkMs ?? 0) > 0;
    const isAllowed = judge(state, tool).verdict === "allow";
    return isHarmless && isAllowed && this.#toolbox.checkArguments(tool, args) === undefined;
  }

  #park(state: RunState, tool: ResolvedTool, args: JsonObject): ParkedRead {
    const { tenant } = state.submission;
    const key = agentOf(state) + keyOf({ tool: tool.id, args });
    const reads = this.#parked.get(tenant) ?? new Map<string, ParkedRead>();
    reads.get(key)?.discard();
    const read = new ParkedRead(this.#toolbox, state.submission, tool, args, (fate) => {
      reads.delete(key);
      this.#account(tenant, fate);
    });
    this.#parked.set(tenant, reads.set(key, read));
    this.#allowanceOf(tenant).spend(Date.now());
    this.#ledger.add(tenant, { fetched: 1 });
    return read;
  }

  #account(tenant: string, fate: Fate): void {
    const pausedUntil = this.#allowanceOf(tenant).record(fate.isHit, Date.now());
    this.#ledger.add(tenant, {
      ...(fate.isHit ? { hits: 1, savedMs: fate.savedMs } : { wasted: 1 }),
      pausedUntil,
    });
  }

  #discard(tenant: string): void {
    for (const read of this.#parked.get(tenant)?.values() ?? []) read.discard();
  }

  #sessionOf(state: RunState): Session {
    const session = this.#sessions.get(agentOf(state)) ?? { calls: [], turn: 0, fetched: new Set() };
    this.#sessions.set(agentOf(state), session, { ttl: SESSION_GAP_MS });
    return session;
  }

  #allowanceOf(tenant: string): Allowance {
    const allowance =
      this.#allowances.get(tenant) ?? new Allowance(this.#context.config.speculation.readsPerMinute);
    this.#allowances.set(tenant, allowance);
    return allowance;
  }
}
