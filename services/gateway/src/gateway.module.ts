import { type DynamicModule, Module, type Type } from "@nestjs/common";
import { Journals } from "@reprise/journal";
import { CONTEXT, type ServiceContext } from "@reprise/service";
import { AccessController } from "./access/access.controller.ts";
import { Access } from "./access/access.ts";
import { DefaultsController } from "./access/defaults.controller.ts";
import { PolicyController } from "./access/policy.controller.ts";
import { Discoverer } from "./discovery/discoverer.ts";
import { DiscoveryController } from "./discovery/discovery.controller.ts";
import { LearnerLink } from "./discovery/learner-link.ts";
import { ForesightController } from "./foresight/foresight.controller.ts";
import { routesOf } from "./http/route-decorator.ts";
import { ROUTES, ServiceController } from "./http/service.controller.ts";
import { CapabilitiesController } from "./learning/capabilities.controller.ts";
import { LearningController } from "./learning/learning.controller.ts";
import { McpController } from "./mcp/mcp.controller.ts";
import { McpSessions, type Spell } from "./mcp/sessions.ts";
import { AuditController } from "./runs/audit.controller.ts";
import { Audit } from "./runs/audit.ts";
import { EventsController } from "./runs/events.controller.ts";
import { RunsController } from "./runs/runs.controller.ts";
import { Runs } from "./runs/runs.ts";

const controllers: Type[] = [
  ServiceController,
  AccessController,
  PolicyController,
  DefaultsController,
  DiscoveryController,
  LearningController,
  CapabilitiesController,
  ForesightController,
  RunsController,
  EventsController,
  AuditController,
  McpController,
];

@Module({})
export class GatewayModule {
  static of(context: ServiceContext, access: Access, spell?: Spell): DynamicModule {
    const learner = new LearnerLink(context.messenger);
    const journals = new Journals(context.bus);
    const discoverer = new Discoverer(context, learner);
    const runs = new Runs(context, journals);
    return {
      module: GatewayModule,
      controllers,
      providers: [
        { provide: CONTEXT, useValue: context },
        { provide: ROUTES, useValue: routesOf(controllers) },
        { provide: Access, useValue: access },
        { provide: LearnerLink, useValue: learner },
        { provide: Discoverer, useValue: discoverer },
        { provide: Journals, useValue: journals },
        { provide: Runs, useValue: runs },
        {
          provide: McpSessions,
          useValue: new McpSessions(context, { runs, journals, discoverer, learner, spell }),
        },
        { provide: Audit, useValue: new Audit(context.messenger, journals) },
      ],
    };
  }
}
