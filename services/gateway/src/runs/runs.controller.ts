import { Controller, Inject } from "@nestjs/common";
import {
  answer,
  checkedPlan,
  type CheckedPlan,
  command,
  forkRequest,
  planRequest,
  runPage,
  runFilter,
  type RunPage,
  runRequest,
  runView,
  type RunView,
} from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { z } from "zod";
import { idempotency, ofRun, pageSize, waiting } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { Runs } from "./runs.ts";

const RUNS_PER_PAGE = 50;
const RUNS_PER_PAGE_MAX = 1000;

// Answers and commands use no quota. A run is counted when it is started, so a repeated submission is not.
const givesRun = {
  method: "POST",
  role: "agent",
  unmetered: true,
  idempotent: true,
  query: waiting,
  reply: runView,
} as const;

const submit = route({
  ...givesRun,
  path: "/v1/runs",
  summary: "Starts a run",
  headers: idempotency,
  body: runRequest,
});

const list = route({
  method: "GET",
  path: "/v1/runs",
  role: "agent",
  summary: "Lists runs, newest first",
  query: runFilter.extend({
    cursor: z.string().optional(),
    limit: pageSize(RUNS_PER_PAGE, RUNS_PER_PAGE_MAX),
  }),
  reply: runPage,
});

const view = route({
  ...givesRun,
  method: "GET",
  path: "/v1/runs/:run",
  summary: "Shows a run",
  params: ofRun,
  query: waiting.extend({
    until: z.enum(["idle", "ended"]).optional().describe("ended also waits through decisions and pauses"),
    past: z.string().optional().describe("Also waits for as long as this decision is open"),
  }),
});

const decide = route({
  ...givesRun,
  path: "/v1/runs/:run/decisions/:decision",
  summary: "Answers a decision. One that is meant for a person needs the role approver",
  params: ofRun.extend({ decision: z.string() }),
  body: answer,
});

const steer = route({
  ...givesRun,
  path: "/v1/runs/:run/commands",
  summary: "Sends a run a command",
  params: ofRun,
  headers: idempotency,
  body: command,
});

const fork = route({
  ...givesRun,
  path: "/v1/runs/:run/fork",
  summary: "Starts a new run that answers one of this run's decisions differently",
  params: ofRun,
  headers: idempotency,
  body: forkRequest,
});

const plan = route({
  method: "POST",
  path: "/v1/plans",
  role: "agent",
  summary: "Compiles and checks a program, and runs nothing",
  idempotent: true,
  body: planRequest,
  reply: checkedPlan,
});

@Controller()
export class RunsController {
  constructor(
    @Inject(Runs) private readonly runs: Runs,
    @Inject(Journals) private readonly journals: Journals,
  ) {}

  @Route(submit)
  submit({ who, body, query, headers, signal }: Call<typeof submit>): Promise<RunView> {
    return this.runs.submit(who, body, {
      waitMs: query.wait,
      signal,
      idempotencyKey: headers["idempotency-key"],
    });
  }

  @Route(list)
  async list({ who, query }: Call<typeof list>): Promise<RunPage> {
    const { runs, nextCursor } = await this.journals.list(who.tenant, { ...query, isDetailed: true });
    return { runs, next: nextCursor };
  }

  @Route(view)
  view({ who, params, query: { wait, until, past }, signal }: Call<typeof view>): Promise<RunView> {
    return this.runs.view(who, params.run, { waitMs: wait, until, past, signal });
  }

  @Route(decide)
  decide({ who, params, body, query, signal }: Call<typeof decide>): Promise<RunView> {
    return this.runs.decide(who, params.run, params.decision, body, { waitMs: query.wait, signal });
  }

  @Route(steer)
  steer({ who, params, body, query, headers, signal }: Call<typeof steer>): Promise<RunView> {
    const idempotencyKey = headers["idempotency-key"];
    return this.runs.command(who, params.run, body, { waitMs: query.wait, signal, idempotencyKey });
  }

  @Route(fork)
  fork({ who, params, body, query, headers, signal }: Call<typeof fork>): Promise<RunView> {
    const idempotencyKey = headers["idempotency-key"];
    return this.runs.fork(who, params.run, body, { waitMs: query.wait, signal, idempotencyKey });
  }

  @Route(plan)
  plan({ who, body }: Call<typeof plan>): Promise<CheckedPlan> {
    return this.runs.plan(who, body);
  }
}
