import { Controller, Inject } from "@nestjs/common";
import { defaultsView, type DefaultsView, runDefaults, type RunDefaults } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { shared } from "@reprise/platform/nest";
import { sameJson } from "@reprise/util/json";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { checkVersion, expectedBy, ifMatch, versionField, versionOf } from "../routing/versions.ts";

const show = route({
  method: "GET",
  path: "/v1/defaults",
  role: "agent",
  summary: "The options that the tenant's runs have unless they give their own",
  reply: defaultsView,
  etag: true,
});

const replace = route({
  method: "PUT",
  path: "/v1/defaults",
  role: "admin",
  summary: "Replaces the tenant's default options, for the runs that start from now on",
  headers: ifMatch,
  body: runDefaults.extend(versionField),
  reply: defaultsView,
  etag: true,
});

const viewOf = (defaults: RunDefaults): DefaultsView => ({ ...defaults, version: versionOf(defaults) });

@Controller()
export class DefaultsController {
  constructor(@Inject(shared("control")) private readonly control: Control) {}

  @Route(show)
  async show({ who }: Call<typeof show>): Promise<DefaultsView> {
    return viewOf(await this.control.defaults.latest(who.tenant));
  }

  @Route(replace)
  async replace({ who, headers, body }: Call<typeof replace>): Promise<DefaultsView> {
    const { version, ...defaults } = body;
    const saved = await this.control.defaults.update(who.tenant, (before) => {
      if (sameJson(before, defaults)) return undefined;
      checkVersion(expectedBy(headers, version), {
        what: "The tenant's default scope",
        versions: [versionOf(before)],
        replaces: !sameJson(before, {}),
      });
      return { type: "defaults.set", by: who, defaults };
    });
    return viewOf(saved);
  }
}
