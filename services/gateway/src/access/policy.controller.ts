import { Controller, Inject } from "@nestjs/common";
import { amendmentListing, type AmendmentListing, RefusedError } from "@reprise/contracts";
import type { Amendments } from "@reprise/control";
import { CONTEXT, type ServiceContext } from "@reprise/service";
import { z } from "zod";
import { Route } from "../http/route-decorator.ts";
import { type Call, route } from "../http/route.ts";

const list = route({
  method: "GET",
  path: "/v1/policy/amendments",
  role: "approver",
  summary: "Lists what approvers have had remembered about tools",
  reply: amendmentListing,
});

const undo = route({
  method: "DELETE",
  path: "/v1/policy/amendments/:tool",
  role: "approver",
  summary: "Puts a tool back under the configured policy, and lists the amendments that remain",
  params: z.object({ tool: z.string() }),
  reply: amendmentListing,
});

function listingOf(amendments: Amendments): AmendmentListing {
  return { amendments: [...amendments].map(([tool, amendment]) => ({ tool, amendment })) };
}

@Controller()
export class PolicyController {
  constructor(@Inject(CONTEXT) private readonly context: ServiceContext) {}

  @Route(list)
  async list({ who }: Call<typeof list>): Promise<AmendmentListing> {
    return listingOf(await this.context.control.policy.latest(who.tenant));
  }

  @Route(undo)
  async undo({ who, params: { tool } }: Call<typeof undo>): Promise<AmendmentListing> {
    const remaining = await this.context.control.policy.update(who.tenant, (amendments) => {
      if (!amendments.has(tool))
        throw new RefusedError("not_found", `The policy for ${tool} is not amended.`);
      return { type: "policy.restored", by: who, tool };
    });
    return listingOf(remaining);
  }
}
