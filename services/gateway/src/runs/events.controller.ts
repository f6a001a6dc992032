import { Controller, Inject } from "@nestjs/common";
import {
  decisionStatus,
  type DecisionStatus,
  RefusedError,
  eventPage,
  type EventPage,
  planVersions,
  runSearches,
  stateView,
  trace,
} from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { searchesOf, stateViewOf, traceOf } from "@reprise/run";
import { z } from "zod";
import { afterIndex, lastEventId, ofRun, pageSize } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { EVENT_STREAM, sendStream } from "../routing/streams.ts";
import { eventStream } from "./event-stream.ts";
import { findJournal } from "./find-journal.ts";

const EVENTS_PER_PAGE = 1000;
const EVENTS_PER_PAGE_MAX = 10_000;

const readsRun = { method: "GET", role: "agent", params: ofRun } as const;

const events = route({
  ...readsRun,
  path: "/v1/runs/:run/events",
  summary: "A page of a run's events or, for Accept: text/event-stream, all of them as they happen",
  query: z.object({
    after: afterIndex,
    limit: pageSize(EVENTS_PER_PAGE, EVENTS_PER_PAGE_MAX),
  }),
  headers: lastEventId,
  reply: eventPage,
  streams: EVENT_STREAM,
});

const state = route({
  ...readsRun,
  path: "/v1/runs/:run/state",
  summary: "A run's latest messages, tasks and decisions, and its context",
  reply: stateView,
});

const decision = route({
  ...readsRun,
  path: "/v1/runs/:run/decisions/:decision",
  summary: "Whether a decision is open, or else who answered it and how",
  params: ofRun.extend({ decision: z.string() }),
  reply: decisionStatus,
});

const plans = route({
  ...readsRun,
  path: "/v1/runs/:run/plans",
  summary: "Every version of a run's plan, oldest first",
  reply: planVersions,
});

const searches = route({
  ...readsRun,
  path: "/v1/runs/:run/searches",
  summary: "A run's searches for tools, and the proposals that came of them, oldest first",
  reply: runSearches,
});

const traced = route({
  ...readsRun,
  path: "/v1/runs/:run/trace",
  summary: "What a run did, in logical terms",
  reply: trace,
});

/** The views of a journal. */
@Controller()
export class EventsController {
  constructor(@Inject(Journals) private readonly journals: Journals) {}

  @Route(events)
  async events(call: Call<typeof events>): Promise<void> {
    const { who, params, query, headers, signal, request, response } = call;
    const journal = await findJournal(this.journals, who.tenant, params.run);
    const from = (headers["last-event-id"] ?? query.after) + 1;
    if (request.accepts("application/json", events.streams) !== events.streams) {
      const end = from + query.limit;
      response.json({
        events: journal.events.slice(from, end).map((event, offset) => ({ index: from + offset, ...event })),
        next: end < journal.events.length ? end - 1 : undefined,
      } satisfies EventPage);
    } else if (journal.state.endedAt !== undefined && from >= journal.events.length) {
      // Tells an EventSource to stop reconnecting.
      response.status(204).end();
    } else {
      await sendStream(response, events.streams, eventStream(this.journals, journal, from, signal));
    }
  }

  @Route(state)
  async state({ who, params }: Call<typeof state>): Promise<Reply<typeof state>> {
    return stateViewOf((await findJournal(this.journals, who.tenant, params.run)).state);
  }

  @Route(decision)
  async decision({ who, params }: Call<typeof decision>): Promise<DecisionStatus> {
    const journal = await findJournal(this.journals, who.tenant, params.run);
    const known = journal.state.decisions.get(params.decision);
    if (!known)
      throw new RefusedError("not_found", `The run has no decision ${JSON.stringify(params.decision)}.`);
    const { decision: _decision, ...status } = known;
    return status;
  }

  @Route(plans)
  async plans({ who, params }: Call<typeof plans>): Promise<Reply<typeof plans>> {
    const journal = await findJournal(this.journals, who.tenant, params.run);
    return {
      plans: journal.state.plans.map(({ executable: _executable, ...plan }, index) => ({
        version: index + 1,
        ...plan,
      })),
    };
  }

  @Route(searches)
  async searches({ who, params }: Call<typeof searches>): Promise<Reply<typeof searches>> {
    return { searches: searchesOf((await findJournal(this.journals, who.tenant, params.run)).events) };
  }

  @Route(traced)
  async trace({ who, params }: Call<typeof traced>): Promise<Reply<typeof traced>> {
    return traceOf((await findJournal(this.journals, who.tenant, params.run)).state);
  }
}
