// The real executor and sandbox, on a log in memory and in front of tools in memory.
import { randomUUID } from "node:crypto";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { openEmbeddedBus } from "@reprise/bus";
import { handOffs, type Plan, type Trace } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { createLogger } from "@reprise/platform/logging";
import { traceOf, viewOf } from "@reprise/run";
import { type ExecutorOptions, startExecutor } from "@reprise/services/executor";
import { APPROVER, aSubmission, testContext } from "@reprise/testing";
import type { Json } from "@reprise/util/json";
import { resolveTool } from "@reprise/util/tool-names";
import { MemoryLab, SERVERS } from "./memory-lab.ts";
import type { Observed } from "./plain-node.ts";

const TENANT = "default";
const RUN_TIMEOUT_MS = 120_000;

export interface RunResult {
  readonly observed: Observed;
  readonly trace: Trace;
  /** The most calls that were out at one time. */
  readonly widest: number;
}

export interface Harness {
  /** Call number `n` takes `latenciesMs[n]`, going round. */
  run(plan: Plan, args: Json, latenciesMs?: readonly number[]): Promise<RunResult>;
  close(): Promise<void>;
}

interface Upstream {
  readonly lab: MemoryLab;
  readonly latenciesMs: readonly number[];
  made: number;
  open: number;
  widest: number;
}

function toolboxOver(upstreams: ReadonlyMap<string, Upstream>): NonNullable<ExecutorOptions["toolbox"]> {
  const servers = SERVERS.map(({ name, parallel, tools }) => ({
    name,
    tools: tools.map((tool) => ({ ...tool, parallel, stateful: false })),
  }));
  return {
    loaded: Promise.resolve(),
    published: async () => {},
    resolve: async (_tenant, path) => resolveTool(servers, path),
    cachedTools: async () => [],
    toleratesStaleness: async () => true,
    checkArguments: () => undefined,
    async call(request) {
      const upstream = upstreams.get(request.run)!;
      await request.beforeSend();
      const answer = upstream.lab.call(request.tool.split(":")[1]!, request.args);
      upstream.widest = Math.max(upstream.widest, ++upstream.open);
      const latencyMs = upstream.latenciesMs[upstream.made++ % upstream.latenciesMs.length];
      await (latencyMs ? sleep(latencyMs) : nextTick());
      upstream.open--;
      return answer;
    },
    endRun: async () => {},
    forget: async () => {},
    close: async () => {},
  };
}

export async function startHarness(): Promise<Harness> {
  const bus = openEmbeddedBus(":memory:", { logger: createLogger("silent") });
  const context = await testContext({ bus });
  const upstreams = new Map<string, Upstream>();
  const executor = await startExecutor(context, { toolbox: toolboxOver(upstreams) });
  const journals = new Journals(bus);
  return {
    async run(plan, args, latenciesMs = [0]) {
      // An agent would be asked about each write that repeats one of an earlier program that failed.
      const by = APPROVER;
      const submission = aSubmission({ run: randomUUID(), at: Date.now(), by, source: plan.program, args });
      const upstream = { lab: new MemoryLab(), latenciesMs, made: 0, open: 0, widest: 0 };
      upstreams.set(submission.run, upstream);
      await context.messenger.handOff(handOffs.dagOptimized, { tenant: TENANT, submission, plan });
      const journal = await journals.waitFor(submission, ({ endedAt }) => endedAt !== undefined, {
        timeoutMs: RUN_TIMEOUT_MS,
      });
      upstreams.delete(submission.run);
      const { status, result = null, error, logs } = viewOf(journal!.state);
      if (status !== "completed" && status !== "failed") throw new Error(`The run is ${status}.`);
      const ending = error ? { error: { name: error.name, message: error.message } } : { result };
      return {
        observed: { ending, writes: upstream.lab.writes, logs },
        trace: traceOf(journal!.state),
        widest: upstream.widest,
      };
    },
    async close() {
      await executor.stop();
      await context.close();
      await bus.close();
    },
  };
}
