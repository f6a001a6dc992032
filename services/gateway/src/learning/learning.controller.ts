import { Controller, Inject } from "@nestjs/common";
import {
  declaredEdge,
  graphView,
  hasRole,
  importErasure,
  learnerQueries,
  rebuildReport,
  traceImport,
  trainingStatus,
} from "@reprise/contracts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { LearnerClient } from "./learner-client.ts";

const REBUILD_TIMEOUT_MS = 3_600_000;

const importTraces = route({
  method: "POST",
  path: "/v1/traces",
  role: "agent",
  stores: true,
  summary: "Imports what agents did elsewhere, to learn from",
  body: traceImport,
  reply: learnerQueries.importTraces.reply,
});

const eraseImports = route({
  method: "POST",
  path: "/v1/traces/erase",
  role: "admin",
  summary: "Erases imported traces, by their ids or all of them, and what was learned from them",
  body: importErasure,
  reply: learnerQueries.eraseImports.reply,
});

const train = route({
  method: "POST",
  path: "/v1/train",
  role: "agent",
  summary: "Indexes every earlier trace and tool, then trains",
  reply: trainingStatus,
  status: 202,
});

const training = route({
  method: "GET",
  path: "/v1/train",
  role: "agent",
  summary: "Says whether training is still going on",
  reply: trainingStatus,
});

const rebuild = route({
  method: "POST",
  path: "/v1/rebuild",
  role: "admin",
  summary: "Makes the tenant's tables again from the log. For the operator, every tenant's",
  reply: rebuildReport,
});

const graph = route({
  method: "GET",
  path: "/v1/graph",
  role: "agent",
  summary: "The tool graph, with ranks, communities and capability candidates",
  reply: graphView,
});

const path = route({
  method: "GET",
  path: "/v1/graph/path",
  role: "agent",
  summary: "The most trodden way from one tool to another",
  query: declaredEdge,
  reply: learnerQueries.path.reply,
});

const declare = route({
  method: "POST",
  path: "/v1/graph/edges",
  role: "approver",
  summary: "Declares that one tool's result feeds another",
  body: declaredEdge,
  reply: learnerQueries.setEdge.reply,
});

const withdraw = route({
  method: "DELETE",
  path: "/v1/graph/edges",
  role: "approver",
  summary: "Withdraws a declared edge",
  query: declaredEdge,
  reply: learnerQueries.setEdge.reply,
});

@Controller()
export class LearningController {
  constructor(@Inject(LearnerClient) private readonly learner: LearnerClient) {}

  @Route(importTraces)
  importTraces({ who: { tenant }, body }: Call<typeof importTraces>): Promise<Reply<typeof importTraces>> {
    return this.learner.ask(learnerQueries.importTraces, { ...body, tenant });
  }

  @Route(eraseImports)
  eraseImports({ who: { tenant }, body }: Call<typeof eraseImports>): Promise<Reply<typeof eraseImports>> {
    return this.learner.ask(learnerQueries.eraseImports, { tenant, ids: body.ids });
  }

  @Route(train)
  train({ who: { tenant } }: Call<typeof train>): Promise<Reply<typeof train>> {
    return this.learner.ask(learnerQueries.train, { tenant });
  }

  @Route(training)
  training({ who: { tenant } }: Call<typeof training>): Promise<Reply<typeof training>> {
    return this.learner.ask(learnerQueries.trainingStatus, { tenant });
  }

  @Route(rebuild)
  rebuild({ who }: Call<typeof rebuild>): Promise<Reply<typeof rebuild>> {
    const request = { tenant: who.tenant, everyTenant: hasRole(who, "operator") };
    return this.learner.ask(learnerQueries.rebuild, request, { timeoutMs: REBUILD_TIMEOUT_MS });
  }

  @Route(graph)
  graph({ who: { tenant } }: Call<typeof graph>): Promise<Reply<typeof graph>> {
    return this.learner.ask(learnerQueries.graph, { tenant });
  }

  @Route(path)
  path({ who: { tenant }, query }: Call<typeof path>): Promise<Reply<typeof path>> {
    return this.learner.ask(learnerQueries.path, { ...query, tenant });
  }

  @Route(declare)
  declare({ who: { tenant }, body }: Call<typeof declare>): Promise<Reply<typeof declare>> {
    return this.learner.ask(learnerQueries.setEdge, { ...body, tenant, present: true });
  }

  @Route(withdraw)
  withdraw({ who: { tenant }, query }: Call<typeof withdraw>): Promise<Reply<typeof withdraw>> {
    return this.learner.ask(learnerQueries.setEdge, { ...query, tenant, present: false });
  }
}
