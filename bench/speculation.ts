// Replays a set's dev traces through real runs, one run for each call, with speculation off and on.
//   node scripts/bench.ts speculation FOLDER [--latency-ms 300] [--thinking-ms 500]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { GatewayClient } from "@reprise/client";
import type { PastCall, SpeculationReport, TrainingStatus } from "@reprise/contracts";
import { Lab, type LabArgs, type LabResult, structured, until } from "@reprise/testing";
import { sameJson } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { startSystem } from "../tests/support/system.ts";
import { loadTaskSet, rounded } from "./support/task-set.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    "latency-ms": { type: "string", default: "300" },
    "thinking-ms": { type: "string", default: "500" },
  },
});
const [latencyMs, thinkingMs] = [Number(values["latency-ms"]), Number(values["thinking-ms"])];
const set = loadTaskSet(positionals[0]);
const reads = set.tools.filter((tool) => tool.annotations?.readOnlyHint);
const server = set.tools[0]!.server;

/** Answers a call as it was answered in the rest of the conversation, and with an error if it was never made. */
class Recording extends Lab {
  ahead: readonly PastCall[] = [];

  override async call(name: string, args: LabArgs = {}): Promise<LabResult> {
    const recorded = this.ahead.find(
      (call) => call.tool === `${server}:${name}` && sameJson(call.args, args),
    );
    await sleep(latencyMs);
    if (recorded) return structured(recorded.result ?? null);
    return { content: [{ type: "text", text: "Not in the recording." }], isError: true };
  }
}

async function teach(client: GatewayClient): Promise<void> {
  for (const { intent, calls = [] } of set.train) {
    const trace = {
      intent,
      success: true,
      calls: calls.map(({ tool, args, result }) => ({ tool, args, result })),
    };
    await client.request("POST", "/v1/traces", { body: { traces: [trace] } });
  }
  await client.request("POST", "/v1/train");
  const isIdle = async () => (await client.request<TrainingStatus>("GET", "/v1/train")).status === "idle";
  await until(isIdle, { timeoutMs: 300_000 });
}

async function replay(speculation: boolean) {
  const lab = await new Recording(set.tools.map(({ id: _id, server: _server, ...tool }) => tool)).listen();
  const tools = Object.fromEntries(reads.map(({ name }) => [name, { staleOkMs: 30_000 }]));
  await using system = await startSystem({
    lab,
    services: ["executor", "analyzer", "optimizer", "gateway", "learner"],
    config: {
      mcpServers: { [server]: { url: lab.url } },
      permissions: { [server]: { approvalMode: "auto", tools } },
    },
  });
  await teach(system.client);

  const outcomes: unknown[] = [];
  let waitedMs = 0;
  for (const { calls = [] } of set.test) {
    // Each conversation is another agent's.
    const body = { role: "agent" };
    const { key } = await system.client.request<{ key: string }>("POST", "/v1/tenants/default/keys", {
      body,
    });
    const agent = new GatewayClient({ url: system.client.url, key });
    for (const [at, { tool, args }] of calls.entries()) {
      lab.ahead = calls.slice(at);
      const code = `return mcp${pathOfTool(tool)
        .map((name) => `[${JSON.stringify(name)}]`)
        .join("")}(args)`;
      const startedAt = performance.now();
      const { status, result, error } = await agent.submit(
        { code, args, options: { speculation } },
        { waitMs: 60_000 },
      );
      if (reads.some(({ id }) => id === tool)) waitedMs += performance.now() - startedAt;
      outcomes.push({ status, result, error });
      await sleep(thinkingMs);
    }
  }
  // Stopping counts whatever is still parked.
  await system.restart();
  const report = await system.client.request<SpeculationReport>("GET", "/v1/speculation");
  await lab.close();
  return { outcomes, waitedMs, report };
}

// Side by side, so that both meet the same load on the machine.
const [off, on] = await Promise.all([replay(false), replay(true)]);
const isIdentical = sameJson(off.outcomes, on.outcomes);
const completed = on.outcomes.filter(
  (outcome) => (outcome as { status: string }).status === "completed",
).length;
console.log(`${set.name}: ${on.outcomes.length} runs, ${completed} completed`);
console.log(`Tools take ${latencyMs} ms and the agent thinks for ${thinkingMs} ms`);
console.table({
  "seconds waiting on reads, off": rounded(off.waitedMs / 1000),
  "seconds waiting on reads, on": rounded(on.waitedMs / 1000),
  "share of the waiting saved": rounded(1 - on.waitedMs / off.waitedMs),
  "identical results": isIdentical,
  ...on.report,
});
if (!isIdentical) process.exitCode = 1;
