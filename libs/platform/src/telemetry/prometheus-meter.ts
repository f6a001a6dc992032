import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "@prometheus-io/client";
import type { GaugeReader, ScrapedMeter } from "./meter.ts";
import { type Metric, METRICS } from "./metrics.ts";

/** From one hop on the bus to a run that waits an hour for a person. */
const BUCKETS_SECONDS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600];

type Labels = Record<string, string>;

interface Watch {
  readonly name: string;
  readonly labels: Labels;
  readonly read: GaugeReader;
}

export class PrometheusMeter implements ScrapedMeter {
  readonly #registry = new Registry();
  readonly #recorders = new Map<string, (labels: Labels, value: number) => void>();
  readonly #watches = new Set<Watch>();

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
    for (const [name, metric] of Object.entries(METRICS)) this.#register(name, metric);
  }

  record(name: string, labels: Labels, value: number): void {
    this.#recorders.get(name)?.(labels, value);
  }

  watch(name: string, labels: Labels, read: GaugeReader): () => void {
    const watch = { name, labels, read };
    this.#watches.add(watch);
    return () => void this.#watches.delete(watch);
  }

  async scrape(): Promise<{ contentType: string; text: string }> {
    return { contentType: this.#registry.contentType, text: await this.#registry.metrics() };
  }

  #register(name: string, { kind, help, labels: labelNames }: Metric): void {
    const settings = { name, help, labelNames, registers: [this.#registry] };
    if (kind === "counter") {
      const counter = new Counter(settings);
      this.#recorders.set(name, (labels, value) => counter.inc(labels, value));
    } else if (kind === "histogram") {
      const histogram = new Histogram({ ...settings, buckets: BUCKETS_SECONDS });
      this.#recorders.set(name, (labels, value) => histogram.observe(labels, value));
    } else {
      const gauge: Gauge<string> = new Gauge({ ...settings, collect: () => this.#collect(name, gauge) });
    }
  }

  async #collect(name: string, gauge: Gauge<string>): Promise<void> {
    const watches = [...this.#watches].filter((watch) => watch.name === name);
    const values = await Promise.all(watches.map(({ read }) => Promise.try(read).catch(() => undefined)));
    gauge.reset();
    // A gauge without labels would otherwise say 0 in a process that has no such thing.
    if (watches.length === 0) gauge.remove({});
    for (const [index, { labels }] of watches.entries()) {
      if (values[index] !== undefined) gauge.inc(labels, values[index]);
    }
  }
}
