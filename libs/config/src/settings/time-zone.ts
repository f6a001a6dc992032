import { canonicalTimeZone, UTC } from "@reprise/contracts";
import type { Settings } from "./settings.ts";

let ofMachine: string | undefined;

/** A `TZ` such as "JST-9" has no name, so it is named by its offset. Such names exist for whole hours only. */
function machineTimeZone(): string {
  const { timeZone = "" } = new Intl.DateTimeFormat().resolvedOptions() as { timeZone?: string };
  const hoursWest = new Date().getTimezoneOffset() / 60;
  const byOffset = `Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}`;
  return canonicalTimeZone(timeZone) ?? canonicalTimeZone(byOffset) ?? UTC;
}

/** The zone of a run that names none. */
export function defaultTimeZone({ timeZone }: Pick<Settings, "timeZone">): string {
  return timeZone ?? (ofMachine ??= machineTimeZone());
}
