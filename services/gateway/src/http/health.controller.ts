import { Controller, Inject } from "@nestjs/common";
import { DiscoveryService } from "@nestjs/core";
import { type Bus, LOG_FULL_MESSAGE, type Messenger } from "@reprise/bus";
import { DEFAULT_TENANT, executorQueries, RefusedError } from "@reprise/contracts";
import { isLogAnswering } from "@reprise/platform/context";
import { shared } from "@reprise/platform/nest";
import { packageVersion } from "@reprise/util/package-files";
import { z } from "zod";
import { Route, routesOf } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { openApiDocument } from "./openapi.ts";

const READY_TIMEOUT_MS = 2000;

const health = route({
  method: "GET",
  path: "/healthz",
  role: "public",
  summary: "Whether the process is alive",
  reply: z.object({ status: z.literal("ok") }),
});

const readiness = route({
  ...health,
  path: "/readyz",
  summary: "Whether requests are served, and whether new runs are accepted",
  reply: z.object({
    status: z.enum(["ok", "degraded"]),
    detail: z.string().optional().describe("Why it is degraded"),
  }),
});

const openApi = route({
  method: "GET",
  path: "/v1/openapi.json",
  role: "public",
  summary: "This interface, as OpenAPI 3.1",
  reply: z.looseObject({}),
});

/** The gateway's health, and the description of its interface. */
@Controller()
export class HealthController {
  #document: Reply<typeof openApi> | undefined;

  constructor(
    @Inject(shared("bus")) private readonly bus: Bus,
    @Inject(shared("messenger")) private readonly messenger: Messenger,
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
  ) {}

  @Route(health)
  async health(): Promise<Reply<typeof health>> {
    return { status: "ok" };
  }

  @Route(readiness)
  async readiness({ signal }: Call<typeof readiness>): Promise<Reply<typeof readiness>> {
    const { bus, messenger } = this;
    if (signal.aborted) throw new RefusedError("unavailable", "This gateway is stopping.");
    if (!(await isLogAnswering(bus)))
      throw new RefusedError("unavailable", "The event log cannot be reached.");
    await messenger.ask(executorQueries.ready, { tenant: DEFAULT_TENANT }, { timeoutMs: READY_TIMEOUT_MS });
    // Not a 503: a gateway that is taken out of service cannot be asked to remove anything.
    const { level } = await bus.space.check();
    return level === "full" ? { status: "degraded", detail: LOG_FULL_MESSAGE } : { status: "ok" };
  }

  @Route(openApi)
  async openApi(): Promise<Reply<typeof openApi>> {
    const routes = this.discovery.getControllers().flatMap(({ instance }) => routesOf(instance));
    return (this.#document ??= openApiDocument(routes, packageVersion()));
  }
}
