// The doctor's checks of the event log's room and durability.
import type { Durability, LogStatus, SpaceReport } from "@reprise/contracts";
import { failed, type Finding, ok, warning } from "./finding.ts";

const MB = 1024 * 1024;
const MAKE_ROOM = "Add space, erase runs, shorten retention or delete a tenant.";
const NAME_MONITOR =
  "Set REPRISE_NATS_MONITOR_URL to the server's monitoring port, such as http://nats:8222.";
const MAKE_DURABLE =
  "Set sync_interval: always in the jetstream block of NATS 2.10 or later, or use three servers with REPRISE_NATS_REPLICAS=3.";

const megabytes = (bytes: number): string => `${Math.floor(bytes / MB).toLocaleString("en")} MB`;

function checkSpace({ level, room }: SpaceReport): Finding {
  const free = room ? `${megabytes(room.freeBytes)} of ${megabytes(room.capacityBytes)} free` : "no room";
  switch (level) {
    case "ok":
      return ok("space", free);
    case "low":
      return warning("space", `The log's storage is running low: ${free}.`, MAKE_ROOM);
    case "full":
      return failed("space", `The log's storage is full, so new runs are refused: ${free}.`, MAKE_ROOM);
    case "unknown":
      return warning("space", "Reprise cannot tell how much room the log has.", NAME_MONITOR);
  }
}

function checkDurability({ level, detail }: Durability): Finding {
  if (level === "unsafe") return warning("durability", detail, MAKE_DURABLE);
  return level === "unknown" ? warning("durability", detail, NAME_MONITOR) : ok("durability", detail);
}

export function checkLog({ space, durability }: LogStatus): Finding[] {
  return [checkSpace(space), checkDurability(durability)];
}
