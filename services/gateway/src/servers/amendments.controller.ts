import { Controller, Inject } from "@nestjs/common";
import { amendmentListing, type AmendmentListing, RefusedError } from "@reprise/contracts";
import { type Control, approvalCovers } from "@reprise/control";
import { shared } from "@reprise/platform/nest";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";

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

@Controller()
export class AmendmentsController {
  constructor(@Inject(shared("control")) private readonly control: Control) {}

  @Route(list)
  async list({ who }: Call<typeof list>): Promise<AmendmentListing> {
    return this.listing(who.tenant);
  }

  @Route(undo)
  async undo({ who, params: { tool } }: Call<typeof undo>): Promise<AmendmentListing> {
    await this.control.policy.update(who.tenant, (amendments) => {
      if (!amendments.has(tool))
        throw new RefusedError("not_found", `The policy for ${tool} is not amended.`);
      return { type: "policy.restored", by: who, tool };
    });
    return this.listing(who.tenant);
  }

  private async listing(tenant: string): Promise<AmendmentListing> {
    const { policy, catalogue, seenTools } = this.control;
    const [all, servers, seen] = await Promise.all([
      policy.latest(tenant),
      catalogue.latest(tenant),
      seenTools.latest(tenant),
    ]);
    const listed = new Map(servers.flatMap(({ tools }) => tools.map((tool) => [tool.id, tool])));
    const amendments = [...all].map(([id, remembered]) => {
      const tool = listed.get(id);
      const lapsed = tool && !approvalCovers(remembered, tool, seen.get(tool.server)?.get(tool.name));
      return { tool: id, amendment: remembered.amendment, ...(lapsed && { lapsed }) };
    });
    return { amendments };
  }
}
