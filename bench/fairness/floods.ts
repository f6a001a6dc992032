import type { Quotas, RunRequest } from "@reprise/contracts";

export const SLOTS = 16;
export const FLOOD_CLIENTS: number = 10 * SLOTS;

export interface Flood {
  readonly request: RunRequest;
  readonly quotas?: Quotas;
}

const QUICK = { code: "return mcp.lab.echo({});" };

export const FLOODS: Readonly<Record<string, Flood>> = {
  "slow tools": { request: { code: "return mcp.lab.echo({ delayMs: 1000 + Math.random() * 2000 });" } },
  // With a time limit of their own, so that new loops keep coming.
  "endless loops": { request: { code: "for (;;);", options: { cpuMs: 1000 } } },
  "quick runs": { request: QUICK },
  "quick runs, 600 a minute allowed": { request: QUICK, quotas: { requestsPerMinute: 600 } },
};
