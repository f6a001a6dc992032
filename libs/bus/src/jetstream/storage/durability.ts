import type { Durability } from "@reprise/contracts";
import { isAtLeast } from "../client/server-version.ts";

/** With two, a majority needs both, so the loss of one stops the log. */
const REPLICAS_MIN = 3;

interface ServerFacts {
  readonly version: string;
  /** Of the journals' stream. */
  readonly replicas: number;
  /** Left out if the server's monitoring port has not said. */
  readonly syncsAlways?: boolean | undefined;
}

export function durabilityOf({ version, replicas, syncsAlways }: ServerFacts): Durability {
  const copies = `journals have ${replicas === 1 ? "one copy" : `${replicas} copies`}`;
  if (syncsAlways) return { level: "synced", detail: `NATS syncs every write, and ${copies}` };
  if (replicas >= REPLICAS_MIN)
    return {
      level: "replicated",
      detail: `${copies}, which is safe unless their servers lose power together`,
    };
  const risk = "a power loss can forget that a write was sent, and repeat it";
  if (!isAtLeast(version, 2, 10))
    return { level: "unsafe", detail: `NATS ${version} cannot sync every write, and ${copies}, so ${risk}.` };
  if (syncsAlways === false)
    return { level: "unsafe", detail: `NATS does not sync every write, and ${copies}, so ${risk}.` };
  return {
    level: "unknown",
    detail: `Reprise cannot tell whether NATS syncs every write, and ${copies}. If it does not, ${risk}.`,
  };
}
