import { Module } from "@nestjs/common";
import { AccessModule } from "./access/access.module.ts";
import { AdminModule } from "./admin/admin.module.ts";
import { ChatModule } from "./chat/chat.module.ts";
import { ContentModule } from "./content/content.module.ts";
import { DashboardModule } from "./dashboard/dashboard.module.ts";
import { DiscoveryModule } from "./discovery/discovery.module.ts";
import { HttpModule } from "./http/http.module.ts";
import { LearningModule } from "./learning/learning.module.ts";
import { McpModule } from "./mcp/mcp.module.ts";
import { QuotasModule } from "./quotas/quotas.module.ts";
import { RunsModule } from "./runs/runs.module.ts";
import { ServersModule } from "./servers/servers.module.ts";
import { SignInsModule } from "./sign-ins/sign-ins.module.ts";
import { SpaceModule } from "./space/space.module.ts";

@Module({
  imports: [
    HttpModule,
    AccessModule,
    DashboardModule,
    ServersModule,
    SignInsModule,
    DiscoveryModule,
    LearningModule,
    RunsModule,
    ContentModule,
    QuotasModule,
    SpaceModule,
    AdminModule,
    ChatModule,
    McpModule,
  ],
})
export class GatewayModule {}
