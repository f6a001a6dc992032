// Runs that write, seen to their end through whatever faults a test brings about.
import { setTimeout as sleep } from "node:timers/promises";
import type { GatewayClient } from "@reprise/client";
import { RefusedError, type RunView } from "@reprise/contracts";
import type { Lab } from "@reprise/testing";

export const WRITES_A_RUN = 5;

const PROGRAM = `
  const write = (server, n) => mcp[server].append({ key: args.name, value: args.name + "/" + n, delayMs: 60 });
  await write("lab", 1);
  const [first] = await Promise.all([mcp.lab.echo({ value: Math.random(), delayMs: 80 }), write("lab", 2), write("lab", 3)]);
  await new Promise((resolve) => setTimeout(resolve, args.sleepMs));
  await write("gated", 4);
  await write("lab", 5);
  return [args.name, typeof first.value, Date.now()];`;

/** As a client does while the gateway or the log is away. */
export async function withRetries<Reply>(ask: () => Promise<Reply>): Promise<Reply> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (error instanceof RefusedError && error.code !== "unavailable") throw error;
      await sleep(200);
    }
  }
}

/** Acts as a careful person would: a write in doubt is looked for before it is sent again. */
export class RunDriver {
  /** The writes that it said to send again. */
  readonly retried: unknown[] = [];
  readonly #client: GatewayClient;
  readonly #lab: Lab;
  readonly #runs: Promise<RunView>[] = [];

  constructor(client: GatewayClient, lab: Lab) {
    this.#client = client;
    this.#lab = lab;
  }

  get started(): number {
    return this.#runs.length;
  }

  /** Its result begins with `runN` and `number`. Every fourth sleeps long enough to be woken by the sweep. */
  start(): void {
    this.#runs.push(this.#drive(`run${this.started}`, this.started % 4 ? 50 : 3500));
  }

  ended(): Promise<RunView[]> {
    return Promise.all(this.#runs);
  }

  /** How many different writes arrived, and which came more often than it had asked. */
  writes(): { arrived: number; repeatedUnasked: unknown[] } {
    const sends = Map.groupBy(this.#lab.writes, ({ args }) => args.value);
    const asked = (value: unknown): number => 1 + this.retried.filter((it) => it === value).length;
    const repeated = [...sends].filter(([value, all]) => all.length > asked(value));
    return { arrived: sends.size, repeatedUnasked: repeated.map(([value]) => value) };
  }

  async #drive(name: string, sleepMs: number): Promise<RunView> {
    const client = this.#client;
    const request = { code: PROGRAM, args: { name, sleepMs } };
    const { id } = await withRetries(() => client.submit(request, { idempotencyKey: name }));
    for (;;) {
      const run = await withRetries(() => client.run(id, { waitMs: 20_000 }));
      if (run.endedAt !== undefined) return run;
      for (const { id: decision, kind, calls } of run.pending) {
        const value = calls?.[0]?.args.value;
        const hasArrived = this.#lab.writes.some(({ args }) => args.value === value);
        const action = kind === "approval" ? "approve" : hasArrived ? "resolve" : "retry";
        if (action === "retry") this.retried.push(value);
        await withRetries(() => client.decide(id, decision, { action }, { waitMs: 20_000 }));
      }
    }
  }
}
