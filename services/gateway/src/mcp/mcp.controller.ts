import { Controller, Inject, type OnModuleDestroy } from "@nestjs/common";
import type { HttpEndpoint } from "@reprise/mcp";
import type { Logger } from "@reprise/platform/logging";
import { shared } from "@reprise/platform/nest";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { EVENT_STREAM } from "../routing/streams.ts";
import { McpSessions } from "./sessions.ts";

const message = route({
  method: "POST",
  path: "/mcp",
  role: "agent",
  // Its tools are counted one by one, so that reading and steering stay free.
  unmetered: true,
  summary: "The MCP server, on Streamable HTTP",
  body: z.unknown().describe("A JSON-RPC message"),
  streams: EVENT_STREAM,
});

const openStream = route({
  ...message,
  method: "GET",
  status: 405,
  body: undefined,
  summary: "Streams change notices to a client of revision 2025-11-25. Answers 405 without an Mcp-Session-Id",
});
const endSession = route({
  ...openStream,
  method: "DELETE",
  summary: "Ends such a client's subscriptions. Answers 405 without an Mcp-Session-Id",
});

@Controller()
export class McpController implements OnModuleDestroy {
  #endpoint: Promise<HttpEndpoint> | undefined;

  constructor(
    @Inject(shared("logger")) private readonly logger: Logger,
    @Inject(McpSessions) private readonly sessions: McpSessions,
  ) {}

  @Route(message)
  message(call: Call<typeof message>): Promise<void> {
    return this.serve(call, call.body);
  }

  @Route(openStream)
  openStream(call: Call<typeof openStream>): Promise<void> {
    return this.serve(call);
  }

  @Route(endSession)
  endSession(call: Call<typeof endSession>): Promise<void> {
    return this.serve(call);
  }

  async onModuleDestroy(): Promise<void> {
    await (await this.#endpoint)?.close();
  }

  private async serve(
    { who, signal, request, response }: Pick<Call<typeof message>, "who" | "signal" | "request" | "response">,
    body?: unknown,
  ): Promise<void> {
    // The SDK is loaded by the first request, as a gateway behind `reprise mcp` or `reprise run` never needs it.
    this.#endpoint ??= import("@reprise/mcp").then(({ createHttpEndpoint }) =>
      createHttpEndpoint((err) => this.logger.debug({ err }, "An MCP request was refused")),
    );
    const session = this.sessions.of(
      who,
      signal,
      `http://${request.headers.host}`,
      request.get("mcp-session-id"),
    );
    await (await this.#endpoint).handle({ session, request, response, body, signal });
  }
}
