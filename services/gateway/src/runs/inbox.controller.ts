import { Controller, Inject, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import type { Stop } from "@reprise/bus";
import { inbox, type Inbox, type PendingDecision } from "@reprise/contracts";
import { Journals, OpenDecisions } from "@reprise/journal";
import { CONTEXT, onErasure, type ServiceContext } from "@reprise/platform/context";
import { pendingDecisionsOf } from "@reprise/run";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Route } from "../http/route-decorator.ts";
import { type Call, route } from "../http/route.ts";
import { sendStream } from "../http/send-stream.ts";
import { activityStream } from "./activity-stream.ts";
import { flagChangedTools } from "./changed-tools.ts";
import { findJournal } from "./find-journal.ts";
import { ofRun, pageSize } from "./parameters.ts";

const DECISIONS_SHOWN = 50;
const DECISIONS_SHOWN_MAX = 1000;
const TENANTS_KEPT_MAX = 100;
const KEPT_MS = 10 * 60_000;

const decisions = route({
  method: "GET",
  path: "/v1/decisions",
  role: "agent",
  summary: "The open decisions of all runs, or of one, oldest first",
  query: z.object({ run: ofRun.shape.run.optional(), limit: pageSize(DECISIONS_SHOWN, DECISIONS_SHOWN_MAX) }),
  reply: inbox,
});

const activity = route({
  method: "GET",
  path: "/v1/activity",
  role: "agent",
  summary: "Tells of each run that begins, changes its status, or opens or closes a decision",
  streams: "text/event-stream",
});

/** What goes on across a tenant's runs. */
@Controller()
export class InboxController implements OnModuleInit, OnModuleDestroy {
  #stopListening: Stop | undefined;
  readonly #open = new LRUCache<string, OpenDecisions>({
    max: TENANTS_KEPT_MAX,
    ttl: KEPT_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    memoMethod: (tenant) => new OpenDecisions(this.context.bus, tenant),
  });

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    @Inject(Journals) private readonly journals: Journals,
  ) {}

  async onModuleInit(): Promise<void> {
    this.#stopListening = await onErasure(this.context, ({ tenant }) => this.#open.delete(tenant));
  }

  async onModuleDestroy(): Promise<void> {
    await this.#stopListening?.();
  }

  @Route(decisions)
  async decisions({ who, query }: Call<typeof decisions>): Promise<Inbox> {
    const pending = await this.#pending(who.tenant, query.run);
    const catalogue = await this.context.control.catalogue.current(who.tenant);
    return {
      decisions: pending
        .slice(0, query.limit)
        .map((item) => ({ ...item, decision: flagChangedTools(item.decision, catalogue) })),
      total: pending.length,
    };
  }

  @Route(activity)
  activity({ who, signal, response }: Call<typeof activity>): Promise<void> {
    return sendStream(
      response,
      activity.streams,
      activityStream(this.context.bus.signals, who.tenant, signal),
    );
  }

  async #pending(tenant: string, run: string | undefined): Promise<PendingDecision[]> {
    if (run === undefined) return this.#open.memo(tenant).list(Date.now());
    return pendingDecisionsOf((await findJournal(this.journals, tenant, run)).state);
  }
}
