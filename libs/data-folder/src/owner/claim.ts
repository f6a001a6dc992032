import { setTimeout as sleep } from "node:timers/promises";
import { type Lock, tryLock } from "../folder/lock.ts";
import { askOwner, unresponsiveOwnerError } from "./client.ts";
import type { OwnerInfo } from "./protocol.ts";

const POLL_MS = 25;
const CLAIM_TIMEOUT_MS = 120_000;

type Claim =
  { readonly kind: "owned"; readonly lock: Lock } | { readonly kind: "taken"; readonly owner: OwnerInfo };

/** Takes the folder, from a background owner if need be. Its runs go on from their journals. */
export async function claimFolder(dataDir: string, wish: "leave" | "leave_if_quiet"): Promise<Claim> {
  for (const deadline = Date.now() + CLAIM_TIMEOUT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const lock = tryLock(dataDir, "owner");
    if (lock) return { kind: "owned", lock };
    const owner = await askOwner(dataDir, wish);
    if (owner && !owner.isLeaving) return { kind: "taken", owner };
  }
  throw unresponsiveOwnerError(dataDir);
}

export function describeOwner(dataDir: string, { pid, url }: OwnerInfo): string {
  return `Process ${pid} already serves ${dataDir}, at ${url}.`;
}
