import { Module } from "@nestjs/common";
import { Journals } from "@reprise/journal";
import { provide, setting, shared, token } from "@reprise/platform/nest";
import { ChangeNotices } from "../content/change-notices.ts";
import { ContentLists } from "../content/content-lists.ts";
import { ContentModule } from "../content/content.module.ts";
import { Content } from "../content/content.ts";
import { ProgressFeed } from "../content/progress-feed.ts";
import { ToolCalls } from "../content/tool-calls.ts";
import { Discoverer } from "../discovery/discoverer.ts";
import { DiscoveryModule } from "../discovery/discovery.module.ts";
import { LearnerClient } from "../learning/learner-client.ts";
import { LearningModule } from "../learning/learning.module.ts";
import { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { QuotasModule } from "../quotas/quotas.module.ts";
import { Previews } from "../runs/previews.ts";
import { RecentSearches } from "../runs/recent-searches.ts";
import { RunsModule } from "../runs/runs.module.ts";
import { Runs } from "../runs/runs.ts";
import { McpController } from "./mcp.controller.ts";
import { type FormatCommand, McpSessions } from "./sessions.ts";

export const FORMAT_COMMAND = token<FormatCommand>("formatCommand");

@Module({
  imports: [ContentModule, DiscoveryModule, LearningModule, QuotasModule, RunsModule],
  controllers: [McpController],
  providers: [
    provide(McpSessions, {
      logger: shared("logger"),
      sessionKey: shared("sessionKey"),
      mcp: setting("mcp"),
      http: setting("http"),
      bus: shared("bus"),
      lists: ContentLists,
      content: Content,
      changes: ChangeNotices,
      calls: ToolCalls,
      feed: ProgressFeed,
      runs: Runs,
      previews: Previews,
      journals: Journals,
      discoverer: Discoverer,
      searches: RecentSearches,
      learner: LearnerClient,
      quotas: QuotaEnforcer,
      formatCommand: FORMAT_COMMAND,
    }),
  ],
})
export class McpModule {}
