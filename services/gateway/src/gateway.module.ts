import { type DynamicModule, Module, type Type } from "@nestjs/common";
import { Journals } from "@reprise/journal";
import { CONTEXT, type ServiceContext } from "@reprise/platform/context";
import { AccessController } from "./access/access.controller.ts";
import { Access } from "./access/access.ts";
import { ChangesController } from "./access/changes.controller.ts";
import { DefaultsController } from "./access/defaults.controller.ts";
import { PolicyController } from "./access/policy.controller.ts";
import { ResourceController } from "./access/resource.controller.ts";
import { AgentDesk } from "./chat/agent-desk.ts";
import { ChatController } from "./chat/chat.controller.ts";
import { Chats } from "./chat/chats.ts";
import { BrowserSessions } from "./dashboard/browser-sessions.ts";
import { SessionController } from "./dashboard/session.controller.ts";
import { Discoverer } from "./discovery/discoverer.ts";
import { DiscoveryController } from "./discovery/discovery.controller.ts";
import { LearnerLink } from "./discovery/learner-link.ts";
import { ForesightController } from "./foresight/foresight.controller.ts";
import { routesOf } from "./http/route-decorator.ts";
import { ROUTES, ServiceController } from "./http/service.controller.ts";
import { CapabilitiesController } from "./learning/capabilities.controller.ts";
import { LearningController } from "./learning/learning.controller.ts";
import { McpController } from "./mcp/mcp.controller.ts";
import { McpSessions, type FormatCommand } from "./mcp/sessions.ts";
import { QuotaKeeper } from "./quotas/quota-keeper.ts";
import { QuotasController } from "./quotas/quotas.controller.ts";
import { RemovalController } from "./removal/removal.controller.ts";
import { Removal } from "./removal/removal.ts";
import { AuditController } from "./runs/audit.controller.ts";
import { Audit } from "./runs/audit.ts";
import { EventsController } from "./runs/events.controller.ts";
import { InboxController } from "./runs/inbox.controller.ts";
import { RunsController } from "./runs/runs.controller.ts";
import { Runs } from "./runs/runs.ts";
import { ServersController } from "./servers/servers.controller.ts";

const controllers: Type[] = [
  ServiceController,
  AccessController,
  SessionController,
  ResourceController,
  ChangesController,
  ServersController,
  PolicyController,
  DefaultsController,
  DiscoveryController,
  LearningController,
  CapabilitiesController,
  ForesightController,
  RunsController,
  EventsController,
  InboxController,
  AuditController,
  QuotasController,
  RemovalController,
  ChatController,
  McpController,
];

@Module({})
export class GatewayModule {
  static of(
    context: ServiceContext,
    access: Access,
    sessions: BrowserSessions,
    formatCommand?: FormatCommand,
  ): DynamicModule {
    const learner = new LearnerLink(context.messenger);
    const journals = new Journals(context.bus);
    const discoverer = new Discoverer(context, learner);
    const quotas = new QuotaKeeper(context, journals);
    const runs = new Runs(context, journals, quotas);
    return {
      module: GatewayModule,
      controllers,
      providers: [
        { provide: CONTEXT, useValue: context },
        { provide: ROUTES, useValue: routesOf(controllers) },
        { provide: Access, useValue: access },
        { provide: BrowserSessions, useValue: sessions },
        { provide: LearnerLink, useValue: learner },
        { provide: Discoverer, useValue: discoverer },
        { provide: Journals, useValue: journals },
        { provide: QuotaKeeper, useValue: quotas },
        { provide: Removal, useValue: new Removal(context, access) },
        { provide: Runs, useValue: runs },
        {
          provide: McpSessions,
          useValue: new McpSessions(context, { runs, journals, discoverer, learner, quotas, formatCommand }),
        },
        { provide: Chats, useValue: new Chats(context, journals, quotas) },
        AgentDesk,
        { provide: Audit, useValue: new Audit(context.messenger, journals) },
      ],
    };
  }
}
