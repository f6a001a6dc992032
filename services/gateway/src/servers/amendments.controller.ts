import { Controller, Inject } from "@nestjs/common";
import {
  amendmentListing,
  type AmendmentListing,
  callablesOf,
  RefusedError,
  rememberedRule,
} from "@reprise/contracts";
import { type Control, approvalCovers, type RememberedApproval } from "@reprise/control";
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
  summary:
    "Forgets all that is remembered about a tool, all but its rules (`keepRules`), or one `rule`, and lists what remains",
  params: z.object({ tool: z.string() }),
  query: z.object({ rule: z.string().optional(), keepRules: z.stringbool().optional() }),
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
  async undo({
    who,
    params: { tool },
    query: { rule, keepRules },
  }: Call<typeof undo>): Promise<AmendmentListing> {
    await this.control.policy.update(who.tenant, (amendments) => {
      if (!amendments.has(tool))
        throw new RefusedError("not_found", `The policy for ${tool} is not amended.`);
      if (rule === undefined)
        return { type: keepRules ? "amendment.forgotten" : "policy.restored", by: who, tool };
      if (!amendments.get(tool)?.rules?.some(({ id }) => id === rule))
        throw new RefusedError("not_found", `No rule ${rule} is remembered for ${tool}.`);
      return { type: "rule.forgotten", by: who, tool, id: rule };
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
    const listed = new Map(servers.flatMap(callablesOf).map((tool) => [tool.id, tool]));
    const lapseOf = (id: string, remembered: RememberedApproval): { lapsed?: true } => {
      const tool = listed.get(id);
      const lapsed = tool && !approvalCovers(remembered, tool, seen.get(tool.server)?.get(tool.name));
      return lapsed ? { lapsed } : {};
    };
    const amendments = [...all].flatMap(([tool, remembered]) =>
      remembered.amendment ? [{ tool, amendment: remembered.amendment, ...lapseOf(tool, remembered) }] : [],
    );
    const rules = [...all.values()]
      .flatMap((remembered) => remembered.rules ?? [])
      .filter(({ expiresAt = Infinity }) => expiresAt > Date.now())
      .map((rule) => ({ ...rememberedRule.parse(rule), ...lapseOf(rule.tool, rule) }));
    return { amendments, rules };
  }
}
