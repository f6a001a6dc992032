import { Controller, Inject } from "@nestjs/common";
import { defaultsView, type DefaultsView, runDefaults, type RunDefaults } from "@reprise/contracts";
import { CONTEXT, type ServiceContext } from "@reprise/platform/context";
import { sameJson } from "@reprise/util/json";
import { Route } from "../http/route-decorator.ts";
import { type Call, route } from "../http/route.ts";
import { checkVersion, expectedBy, ifMatch, versionField, versionOf, withETag } from "../http/versions.ts";

const show = route({
  method: "GET",
  path: "/v1/defaults",
  role: "agent",
  summary: "The options that the tenant's runs have unless they give their own",
  reply: defaultsView,
});

const replace = route({
  method: "PUT",
  path: "/v1/defaults",
  role: "admin",
  summary: "Replaces the tenant's default options, for the runs that start from now on",
  headers: ifMatch,
  body: runDefaults.extend(versionField),
  reply: defaultsView,
});

const viewOf = (defaults: RunDefaults): DefaultsView => ({ ...defaults, version: versionOf(defaults) });

@Controller()
export class DefaultsController {
  constructor(@Inject(CONTEXT) private readonly context: ServiceContext) {}

  @Route(show)
  async show({ who, response }: Call<typeof show>): Promise<DefaultsView> {
    return withETag(response, viewOf(await this.context.control.defaults.latest(who.tenant)));
  }

  @Route(replace)
  async replace({ who, headers, body, response }: Call<typeof replace>): Promise<DefaultsView> {
    const { version, ...defaults } = body;
    const saved = await this.context.control.defaults.update(who.tenant, (before) => {
      if (sameJson(before, defaults)) return undefined;
      checkVersion(expectedBy(headers, version), {
        what: "The tenant's default scope",
        versions: [versionOf(before)],
        replaces: !sameJson(before, {}),
      });
      return { type: "defaults.set", by: who, defaults };
    });
    return withETag(response, viewOf(saved));
  }
}
