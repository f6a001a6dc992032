import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { RecentJournals } from "../runs/recent-journals.ts";
import { RunsModule } from "../runs/runs.module.ts";
import { Runs } from "../runs/runs.ts";
import { ChangeNotices } from "./change-notices.ts";
import { ContentLists } from "./content-lists.ts";
import { ContentController } from "./content.controller.ts";
import { Content } from "./content.ts";
import { ProgressFeed } from "./progress-feed.ts";
import { ToolCallsController } from "./tool-calls.controller.ts";
import { ToolCalls } from "./tool-calls.ts";
import { UnansweredRequests } from "./unanswered-requests.ts";

const common = { control: shared("control"), bus: shared("bus"), messenger: shared("messenger") };

/** The servers' resources, prompts and exposed tools. */
@Module({
  imports: [RunsModule],
  controllers: [ContentController, ToolCallsController],
  providers: [
    provide(ContentLists, { ...common, logger: shared("logger") }),
    provide(UnansweredRequests, { ...common, runs: Runs }),
    provide(Content, { ...common, runs: Runs, lists: ContentLists, unanswered: UnansweredRequests }),
    provide(ToolCalls, { ...common, runs: Runs, recent: RecentJournals, unanswered: UnansweredRequests }),
    provide(ProgressFeed, { ...common, recent: RecentJournals }),
    provide(ChangeNotices, { ...common, lists: ContentLists }),
  ],
  exports: [ContentLists, Content, ChangeNotices, ToolCalls, ProgressFeed],
})
export class ContentModule {}
