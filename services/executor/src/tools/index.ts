import { DEFAULT_TENANT } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { checkArguments } from "./arguments.ts";
import { ServerSet } from "./server-set.ts";
import { TenantTools } from "./tenant-tools.ts";
import type { Toolbox } from "./toolbox.ts";

export type * from "./toolbox.ts";

export function createToolbox(context: ServiceContext): Toolbox {
  const { control, logger } = context;
  const tenants = new Map<string, TenantTools>();
  let isClosed = false;

  function toolsOf(tenant: string): TenantTools {
    let tools = tenants.get(tenant);
    if (!tools) {
      tools = new TenantTools(control, tenant, new ServerSet(context, tenant));
      if (isClosed) void tools.servers.close();
      tenants.set(tenant, tools);
    }
    return tools;
  }

  function logFault(err: unknown): void {
    logger.error({ err }, "The catalogue could not be read.");
  }

  const stops = [
    control.policy.onChange((tenant) => tenants.get(tenant)?.servers.amendmentsChanged()),
    control.servers.onChange((tenant) => void tenants.get(tenant)?.servers.resolved().catch(logFault)),
  ];

  return {
    loaded: toolsOf(DEFAULT_TENANT).servers.published().catch(logFault),
    published: (tenant) => toolsOf(tenant).servers.published(),
    resolve: (tenant, path) => toolsOf(tenant).resolve(path),
    cachedTools: (tenant) => toolsOf(tenant).cachedTools(),
    checkArguments,
    call: (request) => toolsOf(request.tenant).call(request),
    endRun: async ({ tenant, run }) => tenants.get(tenant)?.endRun(run),
    async forget(tenant) {
      const tools = tenants.get(tenant);
      tenants.delete(tenant);
      await tools?.servers.close();
    },
    async close() {
      isClosed = true;
      for (const stop of stops) stop();
      await Promise.all([...tenants.values()].map(({ servers }) => servers.close()));
    },
  };
}
