// What the soak's clients do. Each job checks its outcome, and leaves no run unfinished.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { GatewayClient } from "@reprise/client";
import type { RunView } from "@reprise/contracts";
import type { TestTenant } from "../../tests/support/tenants.ts";
import { tenantWithLab } from "../support/lab-tenant.ts";
import { CHAT_ANSWER, type Deployment, FILE_TEXT } from "./deployment.ts";

const WAIT = { waitMs: 60_000 };
const TO_END = { ...WAIT, until: "ended" } as const;
/** Caches of compiled programs are bounded, but would take hours to fill, and until then look like a leak. */
const VARIANTS = 20;
/** Too long for a message of NATS, so it goes to the store of large values. */
const LARGE_BYTES = 1_200_000;
const GATED_WRITE = `await mcp.gated.set({ key: "gated", value: args.n }); return args.n;`;
const ENDLESS_POLL = "for (;;) await mcp.lab.echo({ delayMs: 200 });";

interface Job {
  /** How often it comes in each round of the load. */
  readonly weight: number;
  /** `n` is another number each time. */
  go(tenant: TestTenant, n: number, deployment: Deployment): Promise<void>;
}

function assertResult(run: RunView, expected: unknown): void {
  assert.deepEqual(run.result, expected, JSON.stringify(run));
}

async function abort(client: GatewayClient, { id }: RunView): Promise<void> {
  await client.command(id, { type: "abort" });
  assert.equal((await client.run(id, TO_END)).status, "aborted");
}

async function decide(
  { client, run }: TestTenant,
  n: number,
  action: "approve" | "reject",
): Promise<RunView> {
  const { id, pending } = await run(GATED_WRITE, { args: { n } });
  return client.decide(id, pending[0]?.id ?? "none", { action }, WAIT);
}

async function reads({ run }: TestTenant, n: number): Promise<void> {
  const code = `
    const users = await mcp.lab.users();
    const first = await mcp.lab.getUser({ id: users[0].id });
    const echoed = await mcp.lab.echo({ value: args.n, delayMs: ${n % VARIANTS} });
    return [first.name, echoed.value];`;
  assertResult(await run(code, { args: { n }, intent: "name the first employee" }), ["Ana", n]);
}

async function writes({ run, client }: TestTenant, n: number): Promise<void> {
  const code = `
    await Promise.all([1, 2, 3].map((key) => mcp.lab.set({ key, value: ${n % VARIANTS} })));
    console.log("wrote", args.n);
    return args.n;`;
  const ended = await run(code, { args: { n }, intent: "store three values" });
  assertResult(ended, n);
  assert.equal((await client.replay(ended.id)).matches, true);
}

/** A long one lets go of its executor, and is woken by the sweep. */
async function timer({ client }: TestTenant, n: number): Promise<void> {
  const code = "await new Promise((wake) => setTimeout(wake, args.ms)); return args.ms;";
  const ms = n % 2 ? 50 : 3200;
  assertResult(await client.run((await client.submit({ code, args: { ms } })).id, TO_END), ms);
}

async function failures({ run }: TestTenant, n: number): Promise<void> {
  const cases = [
    [`await mcp.lab.fail({ message: "no" });`, "ToolError"],
    ["null.length;", "TypeError"],
    ["return (;", "SyntaxError"],
  ] as const;
  const [code, name] = cases[n % cases.length]!;
  assert.equal((await run(code)).error?.name, name);
}

async function endless({ run }: TestTenant, n: number): Promise<void> {
  const { error } =
    n % 2
      ? await run("await mcp.lab.echo({}); for (;;);", { options: { cpuMs: 50 } })
      : await run("for (const all = []; ; ) all.push(new Array(1e5).fill(1));", {
          options: { memoryMb: 16 },
        });
  assert.equal(error?.name, "LimitError");
}

async function droppedStream({ client }: TestTenant): Promise<void> {
  const run = await client.submit({ code: ENDLESS_POLL });
  const left = new AbortController();
  const waiting = client.run(run.id, { ...TO_END, signal: left.signal }).catch(() => {});
  for await (const { index } of client.follow(run.id)) if (index >= 5) break;
  left.abort();
  await waiting;
  await abort(client, run);
}

async function mcpClient({ client, key }: TestTenant, n: number): Promise<void> {
  const modern = { versionNegotiation: { mode: { pin: "2026-07-28" } } } as const;
  const agent = new Client({ name: "soak", version: "1" }, n % 2 ? modern : {});
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await agent.connect(new StreamableHTTPClientTransport(new URL(`${client.url}/mcp`), { requestInit }));
  try {
    await agent.listTools();
    assert.ok(!(await agent.callTool({ name: "discover", arguments: { intent: "list employees" } })).isError);
    const input = { code: "return (await mcp.lab.echo({ value: args.n })).value;", args: { n } };
    const { structuredContent } = await agent.callTool({ name: "execute", arguments: input });
    assertResult(structuredContent as RunView, n);
  } finally {
    await agent.close();
  }
}

async function readsFile({ operator }: Deployment, server: string): Promise<void> {
  const code = `return (await mcp.${server}.read_text_file({ path: "team.txt" })).content;`;
  assertResult(await operator.submit({ code }, WAIT), FILE_TEXT);
}

async function chat({ client }: TestTenant): Promise<void> {
  const reply = await client.chat({ text: "How many employees are there?", mode: "simple" });
  assert.deepEqual([reply.text, reply.tools_used], [CHAT_ANSWER, ["lab:users"]]);
}

/** It is deleted with one run waiting and one running. */
async function passingTenant({ operator, lab }: Deployment, n: number): Promise<void> {
  const tenant = await tenantWithLab(operator, lab);
  await reads(tenant, n);
  await tenant.client.submit({ code: ENDLESS_POLL });
  await tenant.run(GATED_WRITE, { args: { n } });
  await operator.request("DELETE", `/v1/tenants/${tenant.id}`);
}

export const JOBS: Readonly<Record<string, Job>> = {
  reads: { weight: 20, go: reads },
  writes: { weight: 12, go: writes },
  approval: { weight: 8, go: async (tenant, n) => assertResult(await decide(tenant, n, "approve"), n) },
  rejection: {
    weight: 3,
    go: async (tenant, n) => assert.equal((await decide(tenant, n, "reject")).error?.name, "PermissionError"),
  },
  timer: { weight: 6, go: timer },
  "abort while waiting": {
    weight: 3,
    go: async ({ client, run }, n) => abort(client, await run(GATED_WRITE, { args: { n } })),
  },
  "dropped stream, then abort": { weight: 8, go: droppedStream },
  failure: { weight: 6, go: failures },
  "endless program": { weight: 2, go: endless },
  "large value": {
    weight: 1,
    go: async ({ run }) =>
      assertResult(await run(`return (await mcp.lab.big({ bytes: ${LARGE_BYTES} })).length;`), LARGE_BYTES),
  },
  "MCP client": { weight: 8, go: mcpClient },
  "stdio server": { weight: 6, go: (_tenant, _n, deployment) => readsFile(deployment, "files") },
  "stdio server of its own": { weight: 1, go: (_tenant, _n, deployment) => readsFile(deployment, "own") },
  chat: { weight: 4, go: chat },
  "passing tenant": { weight: 1, go: (_tenant, n, deployment) => passingTenant(deployment, n) },
};
