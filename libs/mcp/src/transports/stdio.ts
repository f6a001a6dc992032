import { randomBytes } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import type { GatewayClient } from "@reprise/client";
import { createServer } from "../server/server.ts";
import { ReconnectingGateway } from "../session/reconnecting-gateway.ts";
import type { McpSession, McpSettings } from "../session/session.ts";
import { LineTransport } from "./line-transport.ts";

const SECRET_BYTES = 32;

interface StdioOptions extends Partial<McpSettings> {
  readonly input?: Readable;
  readonly output?: Writable;
}

/**
 * Serves the three tools until the input closes. The handshake and the list of tools never wait for the gateway.
 * `connect` is called at once, and again whenever it has failed or the gateway has gone away.
 */
export async function serveStdio(
  connect: () => Promise<GatewayClient>,
  options: StdioOptions = {},
): Promise<void> {
  const { input = process.stdin, output = process.stdout, replyChars = 20_000, waitMs = 50_000 } = options;
  const { formatCommand = (verb, run): string => `reprise ${verb} ${run}` } = options;
  const gateway = new ReconnectingGateway(connect);
  const session: McpSession = {
    agent: gateway.agent(),
    approver: () => gateway.approver(),
    identity: "stdio",
    secret: randomBytes(SECRET_BYTES),
    settings: { replyChars, waitMs, formatCommand, gatewayUrl: () => gateway.url },
  };
  const transport = new LineTransport(input, output);
  serve(({ era }) => createServer(session, era), { transport });
  // If this fails, the first tool call tries again and reports why.
  gateway.connected().catch(() => {});

  const closeServer = transport.onclose;
  await new Promise<void>((resolve) => {
    transport.onclose = () => {
      closeServer?.();
      resolve();
    };
  });
}
