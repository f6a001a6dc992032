import { DEFAULT_TENANT } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/service";
import { checkArguments } from "./arguments.ts";
import type { ServerDefinition } from "./server-tools.ts";
import { TenantTools } from "./tenant-tools.ts";
import type { Toolbox } from "./toolbox.ts";

export type * from "./toolbox.ts";

/** The configuration file's servers belong to the default tenant alone. */
function serversOf({ config }: ServiceContext, tenant: string): ServerDefinition[] {
  if (tenant !== DEFAULT_TENANT) return [];
  const policies = new Map(Object.entries(config.permissions));
  return Object.entries(config.mcpServers).map(([name, entry]) => ({
    tenant,
    name,
    entry,
    policy: policies.get(name),
  }));
}

export function createToolbox(context: ServiceContext): Toolbox {
  const tenants = new Map<string, Promise<TenantTools>>();
  let isClosed = false;

  function toolsOf(tenant: string): Promise<TenantTools> {
    let tools = tenants.get(tenant);
    if (!tools) {
      tools = TenantTools.open(context, tenant, isClosed ? [] : serversOf(context, tenant));
      tools.catch(() => tenants.delete(tenant));
      tenants.set(tenant, tools);
    }
    return tools;
  }

  const ifOpened = async (tenant: string): Promise<TenantTools | undefined> =>
    tenants.get(tenant)?.catch(() => undefined);
  const stopListening = context.control.policy.onChange(
    (tenant) => void ifOpened(tenant).then((tools) => tools?.policyChanged()),
  );

  return {
    loaded: toolsOf(DEFAULT_TENANT).then(
      (tools) => tools.loaded,
      (error: unknown) => context.logger.error({ err: error }, "The catalogue could not be read."),
    ),
    resolve: async (tenant, path) => (await toolsOf(tenant)).resolve(path),
    cachedTools: async (tenant) => (await toolsOf(tenant)).cachedTools(),
    checkArguments,
    call: (request) =>
      toolsOf(request.tenant).then(
        (tools) => tools.call(request),
        (error: Error) => ({ kind: "unsent", reason: `The catalogue could not be read: ${error.message}` }),
      ),
    endRun: async ({ tenant, run }) => (await ifOpened(tenant))?.endRun(run),
    async close() {
      isClosed = true;
      stopListening();
      await Promise.all([...tenants.keys()].map(async (tenant) => (await ifOpened(tenant))?.close()));
    },
  };
}
