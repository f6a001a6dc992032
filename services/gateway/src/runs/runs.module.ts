import { Module } from "@nestjs/common";
import { Journals } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import { provide, setting, shared } from "@reprise/platform/nest";
import { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { QuotasModule } from "../quotas/quotas.module.ts";
import { EventsController } from "./events.controller.ts";
import { InboxController } from "./inbox.controller.ts";
import { DecisionInbox } from "./inbox.ts";
import { PreviewsController } from "./previews.controller.ts";
import { Previews } from "./previews.ts";
import { RecentJournals } from "./recent-journals.ts";
import { RecentPlans } from "./recent-plans.ts";
import { RecentSearches } from "./recent-searches.ts";
import { RunsController } from "./runs.controller.ts";
import { Runs } from "./runs.ts";

@Module({
  imports: [QuotasModule],
  controllers: [RunsController, EventsController, InboxController, PreviewsController],
  providers: [
    provide(Compiler, { messenger: shared("messenger") }),
    provide(RecentJournals, { journals: Journals }),
    provide(RecentPlans, { control: shared("control") }),
    RecentSearches,
    provide(DecisionInbox, { bus: shared("bus"), control: shared("control"), journals: Journals }),
    provide(Previews, {
      messenger: shared("messenger"),
      limits: setting("limits"),
      timeZone: setting("timeZone"),
      journals: Journals,
      recent: RecentJournals,
      quotas: QuotaEnforcer,
    }),
    provide(Runs, {
      messenger: shared("messenger"),
      control: shared("control"),
      tracer: shared("tracer"),
      limits: setting("limits"),
      timeZone: setting("timeZone"),
      models: setting("models"),
      compiler: Compiler,
      plans: RecentPlans,
      searches: RecentSearches,
      journals: Journals,
      recent: RecentJournals,
      quotas: QuotaEnforcer,
    }),
  ],
  exports: [Runs, Previews, RecentJournals, RecentPlans, RecentSearches, DecisionInbox],
})
export class RunsModule {}
