// What a new tenant is offered on four real servers, with no history and after ten jobs.
// Usage: npm run bench -- suggestion-servers [--drafts]
import { mkdtempDisposableSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Suggestion } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { CORE_SERVICES, startSystem } from "../tests/support/system.ts";
import { makeWorld } from "./repeated-jobs/world.ts";
import { EARLIER_JOBS, TUNING, UNTOUCHED } from "./suggestion-servers/intents.ts";
import { outcomeOf, summaryOf } from "./suggestion-servers/scores.ts";
import { train } from "./support/train.ts";

const { values: flags } = parseArgs({ options: { drafts: { type: "boolean" } } });

using folder = mkdtempDisposableSync(join(realpathSync(tmpdir()), "reprise-drafts-"));
const { config } = makeWorld(folder.path);
await using system = await startSystem({ services: [...CORE_SERVICES, "learner"], config });
const { client } = system;
await until(async () => (await client.tools()).servers.every(({ status }) => status === "up"), {
  timeoutMs: 120_000,
});

const rows: Record<string, Record<string, number>> = {};
async function measure(history: string): Promise<void> {
  // Training waits for the model and the vectors.
  await train(client);
  for (const [half, intents] of Object.entries({ tuning: TUNING, untouched: UNTOUCHED })) {
    const outcomes = [];
    for (const labelled of intents) {
      const [intent] = labelled;
      const draft = await client.request<Suggestion>("POST", "/v1/suggest", { body: { intent } });
      outcomes.push(outcomeOf(labelled, draft));
      const tools = draft.tasks.map(({ tool }) => tool).join(" ");
      if (flags.drafts)
        console.log(`${half}: ${intent}\n  ${draft.confidence.toFixed(2)} ${tools || draft.rationale}`);
    }
    rows[`${half}, ${history}`] = summaryOf(outcomes);
  }
}

await measure("no history");
const { servers } = await client.tools();
const ids = new Map(servers.flatMap(({ tools }) => tools).map(({ name, id }) => [name, id]));
const traces = EARLIER_JOBS.map(([intent, tools]) => ({
  intent,
  success: true,
  calls: tools.split(" ").map((name) => ({ tool: ids.get(name) })),
}));
await client.request("POST", "/v1/traces", { body: { traces } });
await measure("ten jobs");
console.table(rows);
