import { Controller, Inject } from "@nestjs/common";
import {
  exposedCall,
  exposedCallRequest,
  ownRun,
  progressRequest,
  type RunProgress,
} from "@reprise/contracts";
import { idempotency, ofRun, waiting } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { EVENT_STREAM, sendStream, serverSentEvent } from "../routing/streams.ts";
import { ProgressFeed } from "./progress-feed.ts";
import { ToolCalls } from "./tool-calls.ts";

// The run is counted, and following it is free.
const ofAgent = { method: "POST", role: "agent", unmetered: true, idempotent: true } as const;

const call = route({
  ...ofAgent,
  path: "/v1/exposed-calls",
  summary: "Calls an exposed tool in a run. The same call again is told of that run, until it is collected",
  query: waiting,
  headers: idempotency,
  body: exposedCallRequest,
  reply: exposedCall,
});

const collect = route({
  ...ofAgent,
  path: "/v1/runs/:run/collect",
  summary: "A run that this key started, with the result of its exposed tool",
  params: ofRun,
  query: waiting,
  reply: ownRun,
});

const progress = route({
  ...ofAgent,
  path: "/v1/progress",
  summary: "Tells what a run is doing, and what its tools report, until it ends",
  body: progressRequest,
  streams: EVENT_STREAM,
});

async function* asEvents(all: AsyncIterable<RunProgress>): AsyncGenerator<string> {
  for await (const one of all) yield serverSentEvent("progress", one);
}

@Controller()
export class ToolCallsController {
  constructor(
    @Inject(ToolCalls) private readonly calls: ToolCalls,
    @Inject(ProgressFeed) private readonly feed: ProgressFeed,
  ) {}

  @Route(call)
  call({ who, body, query, headers, signal }: Call<typeof call>): Promise<Reply<typeof call>> {
    const idempotencyKey = headers["idempotency-key"];
    return this.calls.call(who, body, { waitMs: query.wait, signal, idempotencyKey });
  }

  @Route(collect)
  collect({ who, params, query, signal }: Call<typeof collect>): Promise<Reply<typeof collect>> {
    return this.calls.collect(who, params.run, { waitMs: query.wait, signal });
  }

  @Route(progress)
  progress({ who, body, signal, response }: Call<typeof progress>): Promise<void> {
    return sendStream(response, EVENT_STREAM, asEvents(this.feed.follow(who, body, signal)));
  }
}
