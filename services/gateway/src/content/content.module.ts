import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { RunsModule } from "../runs/runs.module.ts";
import { Runs } from "../runs/runs.ts";
import { ChangeNotices } from "./change-notices.ts";
import { ContentLists } from "./content-lists.ts";
import { ContentController } from "./content.controller.ts";
import { Content } from "./content.ts";

const common = { control: shared("control"), bus: shared("bus"), messenger: shared("messenger") };

/** The servers' resources and prompts. */
@Module({
  imports: [RunsModule],
  controllers: [ContentController],
  providers: [
    provide(ContentLists, { ...common, logger: shared("logger") }),
    provide(Content, { ...common, runs: Runs, lists: ContentLists }),
    provide(ChangeNotices, { ...common, lists: ContentLists }),
  ],
  exports: [ContentLists, Content, ChangeNotices],
})
export class ContentModule {}
