import type { GatewayClient } from "@reprise/client";
import pLimit from "p-limit";
import { train } from "./train.ts";

const RUNS_AT_ONCE = 8;

/** Runs, trains and searches. Every program is new, so that every service has work to do. */
export async function useFor(client: GatewayClient, runs: number): Promise<void> {
  await pLimit(RUNS_AT_ONCE).map(Array.from({ length: runs }).keys(), async (index) => {
    const code = `
      const users: { id: number; active: boolean }[] = await mcp.lab.users();
      const ids = users.filter((user) => user.active).map((user) => user.id);
      return mcp.lab.set({ key: "active-${index}", value: ids });`;
    const run = await client.submit({ code, intent: "store who is active" }, { waitMs: 60_000 });
    if (run.status !== "completed") throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
  });
  await train(client);
  const { notice } = await client.discover({ intent: "list the employees" });
  if (notice) throw new Error(`This would not measure the embedding model. ${notice}`);
}
