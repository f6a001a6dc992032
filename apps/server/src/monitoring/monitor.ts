// The port for whatever supervises a process. It takes no key, so it is apart from the one that tenants reach.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { type Bus, LOG_FULL_MESSAGE } from "@reprise/bus";
import { handOffs, spaceReport } from "@reprise/contracts";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { openMeter, type ScrapedMeter } from "@reprise/platform/telemetry";
import { packageVersion } from "@reprise/util/package-files";
import { within } from "@reprise/util/waiting";
import { Readiness } from "./readiness.ts";

const BACKLOG_MS_MAX = 2000;
const TOPICS = Object.values(handOffs).map(({ topic }) => topic);

interface Reply {
  readonly status: number;
  readonly contentType: string;
  readonly text: string;
}

function json(status: number, body: object): Reply {
  return { status, contentType: "application/json", text: JSON.stringify(body) };
}

/** Unknown is not zero: an autoscaler would take an outage for an empty queue. */
async function backlogOf(bus: Bus, topic: string): Promise<number | undefined> {
  if (!bus.isHealthy()) return undefined;
  // A run that was claimed as soon as it was planned holds its slot under the hand-off that brought its plan.
  const topics = topic === handOffs.layerReady.topic ? [topic, handOffs.dagOptimized.topic] : [topic];
  const counting = Promise.all(topics.map((one) => bus.queues.backlog(one)));
  const counts = await within(counting, BACKLOG_MS_MAX).catch(() => undefined);
  return counts?.reduce((sum, count) => sum + count);
}

function watchSpace(meter: ScrapedMeter, { space }: Bus): void {
  meter.watch("reprise_log_free_bytes", {}, async () => (await space.check()).room?.freeBytes);
  meter.watch("reprise_log_capacity_bytes", {}, async () => (await space.check()).room?.capacityBytes);
  for (const level of spaceReport.shape.level.options)
    meter.watch("reprise_log_space", { level }, async () => Number((await space.check()).level === level));
}

/** It listens before the services start and until they have stopped, so a slow start or drain is not taken for death. */
export class Monitor {
  readonly meter: ScrapedMeter;
  readonly #server = createServer((request, response) => void this.#respond(request, response));
  #watched: { readonly bus: Bus; readonly readiness: Readiness; readonly takesRuns: boolean } | undefined;
  #isDraining = false;

  private constructor(meter: ScrapedMeter) {
    this.meter = meter;
  }

  static async open(host: string, port: number): Promise<Monitor> {
    const monitor = new Monitor(await openMeter());
    await once(monitor.#server.listen(port, host), "listening");
    return monitor;
  }

  get url(): string {
    const { address, port } = this.#server.address() as AddressInfo;
    return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
  }

  /** Call it once the services have started. */
  watch(context: ServiceContext, services: ReadonlyMap<string, RunningService>): void {
    const { meter } = this;
    const { bus } = context;
    const readiness = new Readiness(context, services);
    this.#watched = { bus, readiness, takesRuns: services.has("gateway") };
    for (const name of services.keys()) {
      meter.watch("reprise_build_info", { service_name: name, version: packageVersion() }, () => 1);
    }
    for (const [name, check] of readiness.checks) {
      meter.watch("reprise_ready", { check: name }, async () => Number(await check.passes()));
    }
    for (const topic of TOPICS)
      meter.watch("reprise_handoffs_pending", { topic }, () => backlogOf(bus, topic));
    if (services.has("gateway")) watchSpace(meter, bus);
  }

  drain(): void {
    this.#isDraining = true;
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, contentType, text } = await this.#reply(request.url?.split("?")[0]).catch(() =>
      json(500, { status: "failed" }),
    );
    response.writeHead(status, { "content-type": contentType, "cache-control": "no-store" }).end(text);
  }

  async #reply(path: string | undefined): Promise<Reply> {
    switch (path) {
      case "/healthz":
        return json(200, { status: "ok" });
      case "/readyz":
        return this.#readiness();
      case "/metrics":
        return { status: 200, ...(await this.meter.scrape()) };
      case "/backlog":
        return this.#backlog();
      default:
        return json(404, { paths: ["/healthz", "/readyz", "/metrics", "/backlog"] });
    }
  }

  async #readiness(): Promise<Reply> {
    if (this.#isDraining) return json(503, { status: "draining" });
    if (!this.#watched) return json(503, { status: "starting" });
    const { bus, readiness, takesRuns } = this.#watched;
    const [{ isReady, checks }, space] = await Promise.all([
      readiness.report(),
      takesRuns ? bus.space.check() : undefined,
    ]);
    if (!isReady) return json(503, { status: "unavailable", checks });
    // Every replica shares the log. Were they all unready, nothing could be read, or removed to make room.
    if (space?.level === "full") return json(200, { status: "degraded", detail: LOG_FULL_MESSAGE, checks });
    return json(200, { status: "ok", checks });
  }

  /** For KEDA's `metrics-api` scaler, in whose paths a dot means a step down. */
  async #backlog(): Promise<Reply> {
    if (!this.#watched) return json(503, { status: "starting" });
    const { bus } = this.#watched;
    const counts = await Promise.all(TOPICS.map((topic) => backlogOf(bus, topic)));
    if (counts.includes(undefined)) return json(503, { status: "unavailable" });
    return json(
      200,
      Object.fromEntries(TOPICS.map((topic, index) => [topic.replace(".", "_"), counts[index]])),
    );
  }
}
