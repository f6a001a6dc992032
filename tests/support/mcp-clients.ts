// The official clients, connected to a system in each of the ways that users connect.
import { PassThrough } from "node:stream";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { StdioServerTransport as Lines } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { GatewayClient } from "@reprise/client";
import { serveStdio } from "@reprise/mcp";
import { onTestFinished } from "vitest";
import { OPERATOR_KEY, type System } from "./system.ts";

export const CLIENTS = [
  { sdk: "v1", over: "http", revision: "2025-11-25" },
  { sdk: "v1", over: "stdio", revision: "2025-11-25" },
  { sdk: "v2", over: "http", revision: "2025-11-25" },
  { sdk: "v2", over: "stdio", revision: "2025-11-25" },
  { sdk: "v2", over: "http", revision: "2026-07-28" },
  { sdk: "v2", over: "stdio", revision: "2026-07-28" },
] as const;

export type ClientKind = (typeof CLIENTS)[number];

interface Options {
  key?: string;
  /** The person behind the client. Without one the client declares no elicitation. */
  person?: (form, signal: AbortSignal) => unknown;
  opensLinks?: boolean;
  /** On stdio. Over HTTP the configuration says. */
  waitMs?: number;
  connect?: () => Promise<GatewayClient>;
}

function clientOf({ sdk, revision }: ClientKind, { person, opensLinks }: Options) {
  const info = { name: "test", version: "1" };
  const capabilities = person ? { elicitation: { form: {}, ...(opensLinks && { url: {} }) } } : {};
  if (sdk === "v1") {
    const client = new ClientV1(info, { capabilities });
    if (person)
      client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) => person(params, signal));
    return client;
  }
  const versionNegotiation = revision === "2026-07-28" ? { mode: { pin: revision } } : undefined;
  const client = new Client(info, { capabilities, versionNegotiation });
  if (person)
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => person(params, mcpReq.signal));
  return client;
}

function transportOf(
  { sdk, over }: ClientKind,
  url: string,
  { key = OPERATOR_KEY, waitMs, connect }: Options,
) {
  if (over === "http") {
    const Transport = sdk === "v1" ? HttpV1 : StreamableHTTPClientTransport;
    return new Transport(new URL(`${url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${key}` } },
    });
  }
  const [input, output] = [new PassThrough(), new PassThrough()];
  const served = serveStdio(connect ?? (async () => new GatewayClient({ url, key })), {
    input,
    output,
    waitMs,
  });
  onTestFinished(() => {
    input.end();
    return served;
  });
  // The framing is the same in both directions.
  return new Lines(output, input);
}

export async function connect(system: Pick<System, "client">, kind: ClientKind, options: Options = {}) {
  const client = clientOf(kind, options);
  await client.connect(transportOf(kind, system.client.url, options));
  onTestFinished(() => client.close());
  const call = (name: string, input: object) => client.callTool({ name, arguments: input });
  return {
    client,
    call,
    execute: async (code: string, rest?: object) =>
      (await call("execute", { code, ...rest })).structuredContent,
    control: async (run: string, action: string, rest?: object) =>
      (await call("control", { run, action, ...rest })).structuredContent,
  };
}
