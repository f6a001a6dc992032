import { Controller, Inject } from "@nestjs/common";
import { capabilityFile, capabilityImport, learnerQueries, versionComparison } from "@reprise/contracts";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { LearnerClient } from "./learner-client.ts";

const params = z.object({ name: z.string() });
const version = z.coerce.number().int().positive();

const list = route({
  method: "GET",
  path: "/v1/capabilities/:name/versions",
  role: "agent",
  summary: "Lists a capability's versions, oldest first, each with its own statistics",
  params,
  reply: learnerQueries.capabilityVersions.reply,
});

const compare = route({
  method: "GET",
  path: "/v1/capabilities/:name/comparison",
  role: "agent",
  summary: "Compares two versions of a capability",
  params,
  query: z.strictObject({
    from: version.optional().describe("By default the current version, or the one before it if that is `to`"),
    to: version.optional().describe("By default the latest version"),
  }),
  reply: versionComparison,
});

const remove = route({
  method: "DELETE",
  path: "/v1/capabilities/:name/versions/:version",
  role: "approver",
  summary: "Deletes a version that is not the current one",
  params: params.extend({ version }),
  reply: learnerQueries.removeVersion.reply,
});

const exportFile = route({
  method: "GET",
  path: "/v1/capability-file",
  role: "agent",
  summary: "Exports capabilities, with those that they call, as the text of a file",
  query: z.strictObject({
    names: z.string().optional().describe("Separated by commas. By default, all that are not disabled"),
    versions: z.enum(["current", "all"]).optional(),
  }),
  reply: capabilityFile,
});

const importFile = route({
  method: "POST",
  path: "/v1/capability-file",
  role: "approver",
  summary: "Imports all the capabilities in a file, or none. It calls no tool",
  idempotent: true,
  stores: true,
  body: capabilityFile.strict(),
  reply: capabilityImport,
});

@Controller()
export class CapabilityVersionsController {
  constructor(@Inject(LearnerClient) private readonly learner: LearnerClient) {}

  @Route(list)
  list({ who: { tenant }, params }: Call<typeof list>): Promise<Reply<typeof list>> {
    return this.learner.ask(learnerQueries.capabilityVersions, { ...params, tenant });
  }

  @Route(compare)
  compare({ who: { tenant }, params, query }: Call<typeof compare>): Promise<Reply<typeof compare>> {
    return this.learner.ask(learnerQueries.compareVersions, { ...params, ...query, tenant });
  }

  @Route(remove)
  remove({ who: { tenant }, params }: Call<typeof remove>): Promise<Reply<typeof remove>> {
    return this.learner.ask(learnerQueries.removeVersion, { ...params, tenant });
  }

  @Route(exportFile)
  export({ who: { tenant }, query }: Call<typeof exportFile>): Promise<Reply<typeof exportFile>> {
    const request = { tenant, names: query.names?.split(","), allVersions: query.versions === "all" };
    return this.learner.ask(learnerQueries.exportCapabilities, request);
  }

  @Route(importFile)
  import({ who: { tenant }, body }: Call<typeof importFile>): Promise<Reply<typeof importFile>> {
    return this.learner.ask(learnerQueries.importCapabilities, { ...body, tenant });
  }
}
