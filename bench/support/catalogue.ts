import { type CatalogueTool, DEFAULT_TENANT } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import type { SetTool } from "./task-set.ts";

function entryOf({
  server,
  name,
  description = "",
  inputSchema,
  outputSchema,
}: Omit<SetTool, "id">): CatalogueTool {
  const id = `${server}:${name}`;
  return {
    id,
    server,
    name,
    description,
    inputSchema,
    outputSchema,
    effect: "read",
    verdict: "allow",
    digest: id,
  };
}

/** Puts tools in the catalogue as an executor would, with no servers behind them. */
export async function listTools(
  { control }: ServiceContext,
  tools: readonly Omit<SetTool, "id">[],
): Promise<void> {
  for (const [name, own] of Map.groupBy(tools.map(entryOf), ({ server }) => server)) {
    const server = { name, status: "up" as const, parallel: true, tools: own };
    await control.catalogue.update(DEFAULT_TENANT, () => ({ type: "server.listed", server }));
  }
}
