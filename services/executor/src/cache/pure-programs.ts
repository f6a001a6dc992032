import { DEFAULT_CACHE_TTL_MS, type Limits } from "@reprise/contracts";
import type { Guest, Sandbox, Turn } from "@reprise/sandbox";
import type { CacheStore } from "./cache-store.ts";

const NOTHING: Turn = { requests: [], logs: [], progress: [], elapsedMs: 0, counts: {} };

/** It returned in its first turn, having asked for nothing and read neither the clock nor randomness. */
function isPure(turn: Turn): boolean {
  return turn.outcome?.kind === "value" && turn.requests.length === 0 && !turn.usedEntropy && !turn.fatal;
}

/** No task ran this time, so none is given the time that it once took. */
function untimed(turn: Turn): Turn {
  const progress = turn.progress.map((next) => (next.kind === "task" ? { ...next, offsetMs: 0 } : next));
  return { ...turn, progress, elapsedMs: 0, isCached: true };
}

function memoisedGuest(store: CacheStore, sandbox: Sandbox, tenant: string, limits: Limits): Guest {
  let guest: Guest | undefined;
  let isClosed = false;
  const run: Guest["step"] = (input, upcoming) => {
    if (isClosed) return Promise.reject(new Error("The guest is closed."));
    return (guest ??= sandbox.open(tenant, limits)).step(input, upcoming);
  };
  return {
    async step(input, upcoming) {
      if (input.kind !== "start") return guest ? run(input, upcoming) : NOTHING;
      const { plan, args, state, holdAtLayers, parallel, runtime, timeZone } = input;
      const callsOut = plan.logical.nodes.some(({ kind }) => kind === "tool" || kind === "capability");
      if (holdAtLayers || callsOut) return run(input);
      const key = [plan.executable, plan.physical, args, state, parallel, limits, runtime, timeZone];
      const slot = { tenant, level: "programs", key } as const;
      const cached = await store.get<Turn>(slot, () => true);
      if (cached) return cached;
      const turn = await run(input);
      if (isPure(turn)) store.set(slot, untimed(turn), DEFAULT_CACHE_TTL_MS);
      return turn;
    },
    close() {
      isClosed = true;
      guest?.close();
    },
  };
}

/** A sandbox that does not run a provably pure program twice. Audits use the real one. */
export function memoising(store: CacheStore, sandbox: Sandbox): Pick<Sandbox, "open"> {
  return { open: (tenant, limits) => memoisedGuest(store, sandbox, tenant, limits) };
}
