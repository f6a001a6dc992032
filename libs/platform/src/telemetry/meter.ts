import type { GaugeName, LabelsOf, MetricName } from "./metrics.ts";

export interface Meter {
  /** Adds to a counter, or puts one observation in a histogram. */
  record<Name extends Exclude<MetricName, GaugeName>>(
    name: Name,
    labels: LabelsOf<Name>,
    value: number,
  ): void;
  /**
   * `read` is asked at each scrape, until the result is called. Readings with the same labels add up, and one that
   * is not known is left out.
   */
  watch<Name extends GaugeName>(name: Name, labels: LabelsOf<Name>, read: GaugeReader): () => void;
}

export type GaugeReader = () => number | undefined | Promise<number | undefined>;

export interface ScrapedMeter extends Meter {
  scrape(): Promise<{ readonly contentType: string; readonly text: string }>;
}

export const NO_METER: Meter = { record() {}, watch: () => () => {} };

/** Gives a function that tells the seconds since. */
export function stopwatch(): () => number {
  const startedAt = performance.now();
  return () => (performance.now() - startedAt) / 1000;
}
