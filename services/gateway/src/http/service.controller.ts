import { Controller, Inject } from "@nestjs/common";
import { DEFAULT_TENANT, executorQueries, RefusedError } from "@reprise/contracts";
import { CONTEXT, isLogAnswering, type ServiceContext } from "@reprise/platform/context";
import { packageVersion } from "@reprise/util/package-files";
import { z } from "zod";
import { openApiDocument } from "./openapi.ts";
import { Route } from "./route-decorator.ts";
import { type Call, type Reply, route, type RouteSpec } from "./route.ts";

const READY_TIMEOUT_MS = 2000;

/** The injection token of all the gateway's routes. */
export const ROUTES: unique symbol = Symbol("Routes");

const health = route({
  method: "GET",
  path: "/healthz",
  role: "public",
  summary: "Whether the process is alive",
  reply: z.object({ status: z.literal("ok") }),
});

const readiness = route({ ...health, path: "/readyz", summary: "Whether runs are accepted" });

const openApi = route({
  method: "GET",
  path: "/v1/openapi.json",
  role: "public",
  summary: "This interface, as OpenAPI 3.1",
  reply: z.looseObject({}),
});

@Controller()
export class ServiceController {
  #document: Reply<typeof openApi> | undefined;

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    @Inject(ROUTES) private readonly routes: readonly RouteSpec[],
  ) {}

  @Route(health)
  async health(): Promise<Reply<typeof health>> {
    return { status: "ok" };
  }

  @Route(readiness)
  async readiness({ signal }: Call<typeof readiness>): Promise<Reply<typeof readiness>> {
    const { bus, messenger } = this.context;
    if (signal.aborted) throw new RefusedError("unavailable", "This gateway is stopping.");
    if (!(await isLogAnswering(bus)))
      throw new RefusedError("unavailable", "The event log cannot be reached.");
    await messenger.ask(executorQueries.ready, { tenant: DEFAULT_TENANT }, { timeoutMs: READY_TIMEOUT_MS });
    return { status: "ok" };
  }

  @Route(openApi)
  async openApi(): Promise<Reply<typeof openApi>> {
    return (this.#document ??= openApiDocument(this.routes, packageVersion()));
  }
}
