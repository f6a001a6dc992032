import "reflect-metadata";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { NestFactory } from "@nestjs/core";
import { ExpressAdapter, type NestExpressApplication } from "@nestjs/platform-express";
import { nestLogger, type RunningService, type ServiceContext } from "@reprise/service";
import type { NextFunction, Request, Response } from "express";
import { Access } from "./access/access.ts";
import { GatewayModule } from "./gateway.module.ts";
import { CallGuard } from "./http/call-guard.ts";
import { OpenRequests } from "./http/open-requests.ts";
import { checkHostAndOrigin } from "./http/origin.ts";
import { ProblemFilter } from "./http/problem.ts";
import type { Spell } from "./mcp/sessions.ts";

const DRAIN_MS = 3000;
/** Longer than clients and load balancers keep an idle connection, so that none reuses one as it is closed. */
const KEEP_ALIVE_MS = 75_000;
const LOOPBACK_OF_WILDCARD: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export interface GatewayOptions {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  readonly operatorKey: string;
  /** The terminal command with which a person reaches this gateway's runs, if it is more than `reprise VERB RUN`. */
  readonly spell?: Spell | undefined;
}

export interface RunningGateway extends RunningService {
  readonly url: string;
  /** How many requests are being answered now. */
  activeRequests(): number;
}

function guardBrowsers(app: NestExpressApplication, { config }: ServiceContext, host: string): void {
  const origins = config.http.allowedOrigins.map((origin) => new URL(origin).origin);
  const allowed = { hosts: [host, ...config.http.allowedHosts], origins };
  app.use((request: Request, response: Response, next: NextFunction) => {
    response.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
    checkHostAndOrigin(request.headers, allowed);
    next();
  });
  if (origins.length > 0) app.enableCors({ origin: origins });
}

function urlOf(server: Server): string {
  const { address, port } = server.address() as AddressInfo;
  const host = LOOPBACK_OF_WILDCARD[address] ?? address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export async function startGateway(
  context: ServiceContext,
  options: GatewayOptions,
): Promise<RunningGateway> {
  const { config, bus, logger } = context;
  const access = new Access(bus.streams, options.operatorKey);
  const requests = new OpenRequests();
  const app = await NestFactory.create<NestExpressApplication>(
    GatewayModule.of(context, access, options.spell),
    new ExpressAdapter(),
    {
      logger: nestLogger(logger),
      bodyParser: false,
      abortOnError: false,
      forceCloseConnections: true,
    },
  );
  app.disable("x-powered-by").disable("etag");
  guardBrowsers(app, context, options.host);
  app.useGlobalGuards(new CallGuard(access, requests, { ...config.limits, ...config.http }));
  app.useGlobalFilters(new ProblemFilter(logger));
  await app.init();

  const server = app.getHttpServer();
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  await once(server.listen(options.port, options.host), "listening");
  return {
    url: urlOf(server),
    activeRequests: () => requests.count,
    async stop() {
      await requests.drain(DRAIN_MS);
      await app.close();
      await access.close();
    },
  };
}
