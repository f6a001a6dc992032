import { randomBytes } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import type { GatewayClient } from "@reprise/client";
import type { ServerSummary } from "@reprise/contracts";
import { StdioNotices } from "../notices/stdio-notices.ts";
import { createServer } from "../server/server.ts";
import { ReconnectingGateway } from "../session/reconnecting-gateway.ts";
import type { McpSession, McpSettings } from "../session/session.ts";
import { LineTransport } from "./line-transport.ts";

const SECRET_BYTES = 32;
/** How long the gateway has to name the servers: if it may still be starting and they are known anyway, and otherwise. */
const BRIEF_WAIT_MS = 50;
const DIRECTORY_WAIT_MS = 1000;
/** Only the gateway knows an exposed tool, and some clients never list the tools a second time. */
const EXPOSED_WAIT_MS = 20_000;

interface StdioOptions extends Partial<McpSettings> {
  readonly input?: Readable;
  readonly output?: Writable;
  /** `connect` starts no gateway, so change notices come back by themselves after a loss. */
  readonly isRemote?: boolean;
  /** The servers that the gateway is expected to have, which are named until it answers. */
  readonly servers?: readonly ServerSummary[] | undefined;
  /** Whether it is expected to expose tools. */
  readonly exposesTools?: boolean | undefined;
}

/**
 * Serves MCP until the input closes. The handshake and the list of tools wait only briefly for the gateway.
 * `connect` is called at once, and again whenever it has failed or the gateway has gone away.
 */
export async function serveStdio(
  connect: () => Promise<GatewayClient>,
  options: StdioOptions = {},
): Promise<void> {
  const { input = process.stdin, output = process.stdout, replyChars = 20_000, waitMs = 50_000 } = options;
  const { formatCommand = (verb, run): string => `reprise ${verb} ${run}` } = options;
  const gateway = new ReconnectingGateway(connect, options.isRemote);
  // If this fails, the first tool call tries again and reports why.
  gateway.connected().catch(() => {});
  const agent = gateway.agent();
  const expected = options.servers;
  const notices = new StdioNotices(agent, expected ?? []);
  const directoryWaitMs = (): number => (expected && !gateway.url ? BRIEF_WAIT_MS : DIRECTORY_WAIT_MS);
  const session: McpSession = {
    agent,
    subscriptions: notices,
    servers: () => notices.serversToList(options.exposesTools ? EXPOSED_WAIT_MS : directoryWaitMs()),
    approver: () => gateway.approver(),
    identity: "stdio",
    secret: randomBytes(SECRET_BYTES),
    settings: {
      replyChars,
      waitMs,
      formatCommand,
      signedInLink: options.signedInLink,
      gatewayUrl: () => gateway.url,
    },
  };
  const transport = new LineTransport(input, output);
  serve(
    async ({ era }) =>
      (notices.server = createServer(session, era, await notices.servers(directoryWaitMs())).server),
    { transport },
  );
  void notices.follow();
  notices.intercept(transport);

  const closeServer = transport.onclose;
  await new Promise<void>((resolve) => {
    transport.onclose = () => {
      notices.close();
      closeServer?.();
      resolve();
    };
  });
}
