import { Controller, Inject } from "@nestjs/common";
import {
  capabilityChange,
  type CapabilityView,
  capabilityView,
  hasRole,
  learnerQueries,
} from "@reprise/contracts";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { LearnerClient } from "./learner-client.ts";

const params = z.object({ name: z.string() });

const list = route({
  method: "GET",
  path: "/v1/capabilities",
  role: "agent",
  summary: "Lists the capabilities, with their statistics",
  reply: learnerQueries.capabilities.reply,
});

const save = route({
  method: "POST",
  path: "/v1/capabilities",
  role: "agent",
  summary:
    "Saves a completed run's program as a capability, or as a new version of the one that has that name",
  body: learnerQueries.saveCapability.request.omit({ tenant: true, isByPerson: true }).strict(),
  reply: capabilityView,
  status: 201,
});

const show = route({
  method: "GET",
  path: "/v1/capabilities/:name",
  role: "agent",
  summary: "Shows a capability",
  params,
  reply: capabilityView,
});

const change = route({
  method: "PATCH",
  path: "/v1/capabilities/:name",
  role: "approver",
  summary: "Renames, disables, enables or pins a capability, or sets its current version, intent or cache",
  params,
  body: capabilityChange,
  reply: capabilityView,
});

const remove = route({
  method: "DELETE",
  path: "/v1/capabilities/:name",
  role: "approver",
  summary: "Deletes a capability with all its versions. Only new runs can promote its program again",
  params,
  reply: learnerQueries.removeCapability.reply,
});

@Controller()
export class CapabilitiesController {
  constructor(@Inject(LearnerClient) private readonly learner: LearnerClient) {}

  @Route(list)
  list({ who: { tenant } }: Call<typeof list>): Promise<Reply<typeof list>> {
    return this.learner.ask(learnerQueries.capabilities, { tenant });
  }

  @Route(save)
  save({ who, body }: Call<typeof save>): Promise<CapabilityView> {
    const request = { ...body, tenant: who.tenant, isByPerson: hasRole(who, "approver") };
    return this.learner.ask(learnerQueries.saveCapability, request);
  }

  @Route(show)
  show({ who: { tenant }, params: { name } }: Call<typeof show>): Promise<CapabilityView> {
    return this.learner.ask(learnerQueries.capability, { tenant, name });
  }

  @Route(change)
  change({ who: { tenant }, params: { name }, body }: Call<typeof change>): Promise<CapabilityView> {
    return this.learner.ask(learnerQueries.changeCapability, { tenant, name, change: body });
  }

  @Route(remove)
  remove({ who: { tenant }, params: { name } }: Call<typeof remove>): Promise<Reply<typeof remove>> {
    return this.learner.ask(learnerQueries.removeCapability, { tenant, name });
  }
}
