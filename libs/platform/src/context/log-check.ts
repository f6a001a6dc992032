import type { Bus } from "@reprise/bus";
import { DEFAULT_TENANT, type LogStatus } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";

const ANSWER_MS_MAX = 1500;

export async function logStatusOf(bus: Bus): Promise<LogStatus> {
  const [space, durability] = await Promise.all([bus.space.check(), bus.durability()]);
  return { kind: bus.kind, space, durability };
}

/** Being connected is not enough: a cluster that has lost its majority takes connections and answers nothing. */
export async function isLogAnswering(bus: Bus): Promise<boolean> {
  if (!bus.isHealthy()) return false;
  const answered = bus.records.get(DEFAULT_TENANT, "readiness").then(
    () => true,
    () => false,
  );
  return (await within(answered, ANSWER_MS_MAX)) ?? false;
}
