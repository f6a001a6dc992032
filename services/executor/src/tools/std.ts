// The built-in server.
import { STD_SERVER } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Json } from "@reprise/util/json";
import type { ResolvedServer } from "./server-tools.ts";
import type { ToolResult } from "./toolbox.ts";

export const STD: ResolvedServer = {
  ...STD_SERVER,
  tools: STD_SERVER.tools.map((tool) => ({ ...tool, parallel: true, stateful: false })),
};

/** As a server would have sent it, for a call with `raw`. */
export function asWholeResult(result: ToolResult): ToolResult {
  if (result.kind !== "value") return result;
  const content = [{ type: "text", text: JSON.stringify(result.value) }];
  return { kind: "value", value: { content, structuredContent: result.value } };
}

export async function listCapabilities(control: Control, tenant: string): Promise<ToolResult> {
  try {
    const callable = (await control.capabilities.latest(tenant)).filter(
      ({ status }) => status !== "disabled",
    );
    const value = callable
      .map(({ name, version, intent, status, tools, parameters }) => ({
        name,
        version,
        intent,
        status,
        tools,
        parameters,
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    return { kind: "value", value: value as Json };
  } catch (error) {
    return { kind: "unsent", reason: `The capabilities could not be read: ${(error as Error).message}` };
  }
}
