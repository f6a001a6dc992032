import type { ScrapedMeter } from "./meter.ts";

/** Only this loads the Prometheus client. */
export async function openMeter(): Promise<ScrapedMeter> {
  const { PrometheusMeter } = await import("./prometheus-meter.ts");
  return new PrometheusMeter();
}
