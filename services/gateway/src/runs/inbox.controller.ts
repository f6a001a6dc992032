import { Controller, Inject } from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import { inbox, type Inbox } from "@reprise/contracts";
import { shared } from "@reprise/platform/nest";
import { z } from "zod";
import { ofRun, pageSize } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { EVENT_STREAM, sendStream } from "../routing/streams.ts";
import { activityStream } from "./activity-stream.ts";
import { DecisionInbox } from "./inbox.ts";

const DECISIONS_SHOWN = 50;
const DECISIONS_SHOWN_MAX = 1000;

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
  streams: EVENT_STREAM,
});

/** What goes on across a tenant's runs. */
@Controller()
export class InboxController {
  constructor(
    @Inject(shared("bus")) private readonly bus: Bus,
    @Inject(DecisionInbox) private readonly inbox: DecisionInbox,
  ) {}

  @Route(decisions)
  decisions({ who, query }: Call<typeof decisions>): Promise<Inbox> {
    return this.inbox.list(who.tenant, query.run, query.limit);
  }

  @Route(activity)
  activity({ who, signal, response }: Call<typeof activity>): Promise<void> {
    return sendStream(response, EVENT_STREAM, activityStream(this.bus.signals, who.tenant, signal));
  }
}
