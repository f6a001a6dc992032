// The built-in server.
import { noSuchRun, RefusedError, runId, STD_SERVER } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Journals } from "@reprise/journal";
import { viewOf } from "@reprise/run";
import type { Json } from "@reprise/util/json";
import { lookUp } from "@reprise/util/tool-names";
import type { ResolvedServer } from "./server-tools.ts";
import type { ToolRequest, ToolResult } from "./toolbox.ts";

export const STD: ResolvedServer = {
  ...STD_SERVER,
  tools: STD_SERVER.tools.map((tool) => ({ ...tool, parallel: true, stateful: false })),
};

/** As a server would have sent it, for a call with `raw`. */
function asWholeResult(result: ToolResult): ToolResult {
  if (result.kind !== "value") return result;
  const content = [{ type: "text", text: JSON.stringify(result.value) }];
  return { kind: "value", value: { content, structuredContent: result.value } };
}

export interface StdDependencies {
  readonly control: Control;
  readonly journals: Journals;
}

/** A `RefusedError` is the caller's mistake. */
type StdTool = (dependencies: StdDependencies, request: ToolRequest) => Promise<Json>;

const listCapabilities: StdTool = async ({ control }, { tenant }) =>
  (await control.capabilities.latest(tenant))
    .filter(({ status }) => status !== "disabled")
    .map(({ name, version, intent, status, tools, parameters }) => ({
      name,
      version,
      intent,
      status,
      tools,
      parameters,
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1)) as Json;

const capabilityCode: StdTool = async ({ control }, { tenant, args }) => {
  const lookup = lookUp(await control.capabilities.latest(tenant), String(args.name), "capability");
  if (lookup.kind !== "found") throw new RefusedError("not_found", lookup.message);
  return lookup.found.code;
};

/** As at `GET /v1/runs/:run`, every key of a tenant may read all of its runs, and no other tenant's. */
const runResult: StdTool = async ({ journals }, { tenant, args }) => {
  const run = String(args.run);
  const journal = runId.safeParse(run).success ? await journals.load({ tenant, run }) : undefined;
  if (!journal) throw noSuchRun(run);
  const { status, result = null } = viewOf(journal.state);
  if (status === "completed") return result;
  throw new RefusedError("invalid_request", `Run ${run} has no result: its status is ${status}.`);
};

const STD_TOOLS = new Map([
  ["std:cap_list", listCapabilities],
  ["std:cap_code", capabilityCode],
  ["std:run_result", runResult],
]);

/** Nothing, if the tool is not a built-in one. */
export function callStd(
  dependencies: StdDependencies,
  request: ToolRequest,
): Promise<ToolResult> | undefined {
  const tool = STD_TOOLS.get(request.tool);
  return tool && send(tool, dependencies, request);
}

async function send(tool: StdTool, dependencies: StdDependencies, request: ToolRequest): Promise<ToolResult> {
  await request.beforeSend();
  try {
    const result = { kind: "value", value: await tool(dependencies, request) } as const;
    return request.raw ? asWholeResult(result) : result;
  } catch (error) {
    if (error instanceof RefusedError && error.code !== "unavailable")
      return { kind: "error", message: error.message };
    return { kind: "unsent", reason: `The log could not be read: ${(error as Error).message}` };
  }
}
