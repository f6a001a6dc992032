// Serves the servers' resources, templates, prompts and completions.
import {
  type GetPromptResult,
  type InputRequiredResult,
  isSpecType,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import {
  completionRequest,
  type ContentKind,
  contentReadRequest,
  type ContentReadRequest,
  parseRequest,
  RefusedError,
  type RunView,
} from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { callOf, type Elicitor } from "../elicitation/elicitor.ts";
import { askUserToDecide } from "../replies/advice.ts";
import type { McpSession } from "../session/session.ts";
import { qualifyContents, qualifyPromptResult } from "./addresses.ts";

/** How the revisions before 2026-07-28 say that there is no such resource. */
const RESOURCE_NOT_FOUND = -32_002;
const CALLERS_FAULTS = new Set(["invalid_request", "not_found", "forbidden"]);

/** `uri` is what the request was about. */
async function withProtocolErrors<Result>(act: () => Promise<Result>, uri?: string): Promise<Result> {
  try {
    return await act();
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
    const { InvalidParams, InternalError } = ProtocolErrorCode;
    const code = CALLERS_FAULTS.has(error.code) ? InvalidParams : InternalError;
    throw new ProtocolError(code, error.message, uri === undefined ? undefined : { uri });
  }
}

function failureOf({ id, status, error, pending }: RunView, { settings }: McpSession): Error {
  if (status === "waiting" || status === "running") {
    const cause = pending.length > 0 ? askUserToDecide(id, settings) : "The server has not answered yet.";
    const message = `${cause} Then send this request again.`;
    return new ProtocolError(ProtocolErrorCode.InternalError, message, { run: id, status });
  }
  const message = error?.message ?? `Run ${id} was aborted.`;
  const code = isJsonObject(error?.details) ? error.details.code : undefined;
  if (error?.name === "PermissionError") return new RefusedError("forbidden", message);
  const isUnknown = code === ProtocolErrorCode.InvalidParams || code === RESOURCE_NOT_FOUND;
  return new RefusedError(isUnknown ? "not_found" : "unavailable", message);
}

class ContentHandlers {
  constructor(
    private readonly session: McpSession,
    private readonly elicitor: Elicitor,
  ) {}

  /** Clients refuse a whole list over one item that is not valid, so such an item is left out. */
  async list<Item>(
    kind: ContentKind,
    cursor: string | undefined,
    isValid: (item: unknown) => item is Item,
  ): Promise<{ items: Item[]; nextCursor?: string }> {
    const { items, next } = await withProtocolErrors(() => this.session.agent.listContent({ kind, cursor }));
    const mended: unknown[] = items.map((item) => ({
      name: item.uri ?? item.uriTemplate,
      ...Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null)),
    }));
    return { items: mended.filter(isValid), ...(next !== undefined && { nextCursor: next }) };
  }

  async read<Result>(
    given: ContentReadRequest,
    context: ServerContext,
    present: (server: string, value: Json) => unknown,
  ): Promise<Result | InputRequiredResult> {
    const { agent, settings } = this.session;
    const request = parseRequest(contentReadRequest, given, "parameters");
    const call = callOf(context, request, settings.waitMs);
    let asked = await this.elicitor.resume(call);
    let read = asked ? undefined : await agent.readContent(request, call.waiting());
    if (read && read.run.endedAt === undefined) asked = await this.elicitor.ask(read.run, call);
    if (asked?.kind === "input") return asked.result;
    // The gateway holds a run that waited until it is asked for once more.
    if (asked || !read) read = await agent.readContent(request, call.waiting());
    if (read.run.status !== "completed") throw failureOf(read.run, this.session);
    return present(read.server, read.run.result ?? null) as Result;
  }
}

export function serveContent(server: Server, session: McpSession, elicitor: Elicitor): void {
  const handlers = new ContentHandlers(session, elicitor);
  server.setRequestHandler("resources/list", async ({ params }) => {
    const { items, ...rest } = await handlers.list("resources", params?.cursor, isSpecType.Resource);
    return { resources: items, ...rest };
  });
  server.setRequestHandler("resources/templates/list", async ({ params }) => {
    const { items, ...rest } = await handlers.list(
      "resourceTemplates",
      params?.cursor,
      isSpecType.ResourceTemplate,
    );
    return { resourceTemplates: items, ...rest };
  });
  server.setRequestHandler("prompts/list", async ({ params }) => {
    const { items, ...rest } = await handlers.list("prompts", params?.cursor, isSpecType.Prompt);
    return { prompts: items, ...rest };
  });
  server.setRequestHandler("resources/read", ({ params: { uri } }, context) => {
    const present = (from: string, value: Json): object => ({
      contents: qualifyContents(from, uri, value as readonly Json[]),
    });
    return withProtocolErrors(() => handlers.read<ReadResourceResult>({ uri }, context, present), uri);
  });
  server.setRequestHandler("prompts/get", ({ params }, context) => {
    const request = { prompt: params.name, arguments: params.arguments ?? {} };
    const present = (from: string, value: Json): object => qualifyPromptResult(from, value as JsonObject);
    return withProtocolErrors(() => handlers.read<GetPromptResult>(request, context, present));
  });
  server.setRequestHandler("completion/complete", ({ params }) =>
    withProtocolErrors(async () => ({
      completion: await session.agent.complete(parseRequest(completionRequest, params, "parameters")),
    })),
  );
  server.setRequestHandler("resources/subscribe", ({ params: { uri } }) =>
    withProtocolErrors(async () => {
      await session.agent.subscribe(uri);
      await session.subscriptions.update((uris) => [...new Set([...uris, uri])]);
      return {};
    }, uri),
  );
  server.setRequestHandler("resources/unsubscribe", async ({ params: { uri } }) => {
    await session.subscriptions.update((uris) => uris.filter((one) => one !== uri));
    return {};
  });
}
