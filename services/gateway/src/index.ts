import "reflect-metadata";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { NestFactory } from "@nestjs/core";
import { ExpressAdapter, type NestExpressApplication } from "@nestjs/platform-express";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { nestLogger } from "@reprise/platform/nest";
import type { NextFunction, Request, Response } from "express";
import { Access } from "./access/access.ts";
import { BrowserSessions } from "./dashboard/browser-sessions.ts";
import { serveDashboard } from "./dashboard/pages.ts";
import { GatewayModule } from "./gateway.module.ts";
import { CallGuard } from "./http/call-guard.ts";
import { observeRequests } from "./http/observe.ts";
import { OpenRequests } from "./http/open-requests.ts";
import { checkHostAndOrigin } from "./http/origin.ts";
import { ProblemFilter } from "./http/problem.ts";
import type { FormatCommand } from "./mcp/sessions.ts";
import { QuotaGuard } from "./quotas/quota-guard.ts";
import { QuotaKeeper } from "./quotas/quota-keeper.ts";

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
  readonly formatCommand?: FormatCommand | undefined;
}

export interface RunningGateway extends RunningService {
  readonly url: string;
  /** How many requests are being answered now. */
  activeRequests(): number;
}

function guardBrowsers(app: NestExpressApplication, { config }: ServiceContext, host: string): void {
  const origins = config.http.allowedOrigins.map((origin) => new URL(origin).origin);
  const publicHost = config.http.publicUrl ? [new URL(config.http.publicUrl).hostname] : [];
  const allowed = { hosts: [host, ...publicHost, ...config.http.allowedHosts], origins };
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
  const { config, logger } = context;
  const access = new Access(context, options.operatorKey);
  const sessions = new BrowserSessions(context, access);
  const requests = new OpenRequests();
  const app = await NestFactory.create<NestExpressApplication>(
    GatewayModule.of(context, access, sessions, options.formatCommand),
    new ExpressAdapter(),
    {
      logger: nestLogger(logger),
      bodyParser: false,
      abortOnError: false,
      forceCloseConnections: true,
    },
  );
  app.disable("x-powered-by").disable("etag");
  app.use(observeRequests(context));
  guardBrowsers(app, context, options.host);
  serveDashboard(app);
  app.useGlobalGuards(new CallGuard(access, sessions, requests, { ...config.limits, ...config.http }));
  app.useGlobalGuards(new QuotaGuard(app.get(QuotaKeeper)));
  app.useGlobalFilters(new ProblemFilter(context));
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
