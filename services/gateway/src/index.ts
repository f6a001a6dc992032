import "reflect-metadata";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { DynamicModule } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { ExpressAdapter, type NestExpressApplication } from "@nestjs/platform-express";
import { Journals } from "@reprise/journal";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { connectBus, hostModule, nestLogger } from "@reprise/platform/nest";
import { OPERATOR_KEY } from "./access/access.module.ts";
import { AgentQueriesModule } from "./chat/chat.module.ts";
import { serveDashboard } from "./dashboard/pages.ts";
import { GatewayModule } from "./gateway.module.ts";
import { streamLargeReplies } from "./http/large-replies.ts";
import { observeRequests } from "./http/observe.ts";
import { OpenRequests } from "./http/open-requests.ts";
import { guardBrowsers } from "./http/origin.ts";
import { FORMAT_COMMAND } from "./mcp/mcp.module.ts";
import { type FormatCommand, plainCommand } from "./mcp/sessions.ts";

export { summariesOf } from "./content/directory.ts";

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

function urlOf(server: Server): string {
  const { address, port } = server.address() as AddressInfo;
  const host = LOOPBACK_OF_WILDCARD[address] ?? address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function rootModule(context: ServiceContext, options: GatewayOptions): DynamicModule {
  const hasModels = Object.keys(context.config.models).length > 0;
  return hostModule({ module: GatewayModule, imports: hasModels ? [AgentQueriesModule] : [] }, context, [
    { provide: OPERATOR_KEY, useValue: options.operatorKey },
    { provide: FORMAT_COMMAND, useValue: options.formatCommand ?? plainCommand },
    { provide: Journals, useValue: new Journals(context.bus) },
  ]);
}

export async function startGateway(
  context: ServiceContext,
  options: GatewayOptions,
): Promise<RunningGateway> {
  const app = await NestFactory.create<NestExpressApplication>(
    rootModule(context, options),
    new ExpressAdapter(),
    {
      logger: nestLogger(context.logger),
      bodyParser: false,
      abortOnError: false,
      forceCloseConnections: true,
    },
  );
  app.disable("x-powered-by").disable("etag");
  streamLargeReplies(app);
  app.use(observeRequests(context.meter, context.tracer));
  guardBrowsers(app, context.config.http, options.host);
  serveDashboard(app);
  const server = app.getHttpServer();
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  try {
    await connectBus(await app.init(), context);
    await once(server.listen(options.port, options.host), "listening");
  } catch (error) {
    await app.close();
    throw error;
  }
  const requests = app.get(OpenRequests);
  return {
    url: urlOf(server),
    activeRequests: () => requests.count,
    async stop() {
      await requests.drain(DRAIN_MS);
      await app.close();
    },
  };
}
