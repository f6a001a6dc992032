import type { Bus } from "@reprise/bus";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { type Meter, stopwatch, type Tracer } from "@reprise/platform/telemetry";
import { checkArguments } from "./arguments.ts";
import { progressRelay } from "./progress-relay.ts";
import { ServerSet, type ServerSetDependencies } from "./server-set.ts";
import { TenantTools } from "./tenant-tools.ts";
import type { Toolbox, ToolRequest, ToolResult } from "./toolbox.ts";

interface Dependencies extends ServerSetDependencies {
  readonly bus: Bus;
  readonly meter: Meter;
  readonly tracer: Tracer;
}

/** Times and traces a call, and passes on its progress. */
function observed(
  { bus, meter, tracer }: Dependencies,
  request: ToolRequest,
  tools: TenantTools,
): Promise<ToolResult> {
  const { tenant, run, tool } = request;
  const attributes = { "gen_ai.tool.name": tool, "reprise.tenant": tenant, "reprise.run": run };
  return tracer.span(
    { name: "tools/call", kind: "client", parent: tracer.current(), attributes },
    async (span) => {
      const elapsed = stopwatch();
      const result = await tools.call({ ...request, onProgress: progressRelay(bus, request) });
      meter.record("reprise_tool_call_duration_seconds", { outcome: result.kind }, elapsed());
      if (result.kind !== "value") span.fail(result.kind);
      return result;
    },
  );
}

export function createToolbox(dependencies: Dependencies): Toolbox {
  const { control, logger, liveConfig } = dependencies;
  const journals = new Journals(dependencies.bus);
  const tenants = new Map<string, TenantTools>();
  let isClosed = false;

  function toolsOf(tenant: string): TenantTools {
    let tools = tenants.get(tenant);
    if (!tools) {
      tools = new TenantTools({ control, journals }, new ServerSet(dependencies, tenant));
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
    liveConfig.onChange(() => void tenants.get(DEFAULT_TENANT)?.servers.resolved().catch(logFault)),
  ];

  return {
    loaded: toolsOf(DEFAULT_TENANT).servers.published().catch(logFault),
    published: (tenant) => toolsOf(tenant).servers.published(),
    resolve: (tenant, path, purpose) =>
      purpose?.forSending ? toolsOf(tenant).resolveForSending(path) : toolsOf(tenant).resolve(path),
    serverOf: (tenant, name) => tenants.get(tenant)?.servers.get(name),
    async servers(tenant) {
      await toolsOf(tenant).servers.catchUp();
      return toolsOf(tenant).servers.all();
    },
    signInIdOf: async (tenant, server, person) =>
      tenants.get(tenant)?.servers.get(server)?.signInIdOf(person),
    toleratesStaleness: (tenant) => toolsOf(tenant).toleratesStaleness(),
    cachedTools: (tenant) => toolsOf(tenant).cachedTools(),
    checkArguments,
    call: (request) => observed(dependencies, request, toolsOf(request.tenant)),
    endRun: async ({ tenant, run }) => tenants.get(tenant)?.servers.endRun(run),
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
