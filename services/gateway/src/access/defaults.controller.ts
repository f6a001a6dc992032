import { Controller, Inject } from "@nestjs/common";
import { runDefaults, type RunDefaults } from "@reprise/contracts";
import { CONTEXT, type ServiceContext } from "@reprise/service";
import { Route } from "../http/route-decorator.ts";
import { type Call, route } from "../http/route.ts";

const show = route({
  method: "GET",
  path: "/v1/defaults",
  role: "agent",
  summary: "The options that the tenant's runs have unless they give their own",
  reply: runDefaults,
});

const replace = route({
  method: "PUT",
  path: "/v1/defaults",
  role: "admin",
  summary: "Replaces the tenant's default options, for the runs that start from now on",
  body: runDefaults,
  reply: runDefaults,
});

@Controller()
export class DefaultsController {
  constructor(@Inject(CONTEXT) private readonly context: ServiceContext) {}

  @Route(show)
  show({ who }: Call<typeof show>): Promise<RunDefaults> {
    return this.context.control.defaults.latest(who.tenant);
  }

  @Route(replace)
  replace({ who, body: defaults }: Call<typeof replace>): Promise<RunDefaults> {
    return this.context.control.defaults.update(who.tenant, () => ({
      type: "defaults.set",
      by: who,
      defaults,
    }));
  }
}
