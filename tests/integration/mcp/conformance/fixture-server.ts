// The tools, resources and prompts that the conformance suite expects of a server, on the official SDK.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, inputRequired, ResourceNotFoundError, Server } from "@modelcontextprotocol/server";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAA=";
const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { subscribe: true },
  prompts: { listChanged: true },
  completions: {},
};

const text = (words: string) => ({ type: "text", text: words });
const image = { type: "image", data: PNG, mimeType: "image/png" };
const embedded = (uri: string) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded" },
});
const said = (...content: object[]) => ({ content });
const prompt = (...blocks: object[]) => ({ messages: blocks.map((content) => ({ role: "user", content })) });

/** Asks for these fields, one round each, and then gives `done`. */
function asking(fields: Record<string, string>, done: object = said(text("Thank you."))) {
  return ({ mcpReq }) => {
    const round = mcpReq.inputResponses ? Number(mcpReq.requestState()) + 1 : 0;
    const [name, type] = Object.entries(fields)[round] ?? [];
    if (!name) return done;
    const requestedSchema = { type: "object", properties: { [name]: { type } }, required: [name] };
    const form = inputRequired.elicit({ message: `Give ${name}.`, requestedSchema });
    return inputRequired({ inputRequests: { [name]: form }, requestState: String(round) });
  };
}

function sampling() {
  const request = { messages: [{ role: "user", content: text("Say hello.") }], maxTokens: 10 };
  return inputRequired({ inputRequests: { answer: inputRequired.createMessage(request) } });
}

async function withProgress({ mcpReq }) {
  for (const progress of [0, 50, 100]) {
    const params = { progressToken: mcpReq._meta.progressToken, progress, total: 100 };
    await mcpReq.notify({ method: "notifications/progress", params });
    await sleep(50);
  }
  return said(text("Done."));
}

let toolChanges = 0;

const TOOLS = {
  test_simple_text: () => said(text("This is a simple text response for testing.")),
  test_image_content: () => said(image),
  test_audio_content: () => said({ type: "audio", data: WAV, mimeType: "audio/wav" }),
  test_embedded_resource: () => said(embedded("test://embedded-resource")),
  test_multiple_content_types: () => said(text("Several types:"), image, embedded("test://mixed")),
  test_error_handling: () => ({ ...said(text("This tool always fails.")), isError: true }),
  test_tool_with_progress: withProgress,
  long_id: () => ({ content: [], structuredContent: { id: JSON.rawJSON("1152921504606847123") } }),
  test_logging_tool: () => said(text("Done.")),
  test_elicitation: asking({ username: "string" }),
  test_sampling: sampling,
  test_input_required_result_capabilities: sampling,
  test_input_required_result_multiple_inputs: sampling,
  test_input_required_result_sampling: sampling,
  test_input_required_result_list_roots: () =>
    inputRequired({ inputRequests: { roots: inputRequired.listRoots() } }),
  test_streaming_elicitation: asking({ name: "string" }),
  test_input_required_result_elicitation: asking({ name: "string" }),
  test_input_required_result_request_state: asking({ ok: "boolean" }, said(text("state-ok"))),
  test_input_required_result_multi_round: asking({ name: "string", color: "string" }),
  test_input_required_result_tampered_state: asking({ ok: "boolean" }),
  test_trigger_tool_change(_context, _input, notify) {
    toolChanges++;
    notify.toolsChanged();
    return said(text("Changed."));
  },
  test_trigger_prompt_change(_context, _input, notify) {
    notify.promptsChanged();
    return said(text("Changed."));
  },
};

const PROMPTS = {
  test_simple_prompt: () => prompt(text("This is a simple prompt for testing.")),
  test_prompt_with_arguments: (_context, { arg1, arg2 }) => prompt(text(`arg1='${arg1}', arg2='${arg2}'`)),
  test_prompt_with_embedded_resource: (_context, { resourceUri }) => prompt(embedded(resourceUri)),
  test_prompt_with_image: () => prompt(image),
  test_input_required_result_prompt: asking({ context: "string" }, prompt(text("Thank you."))),
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "This is the content of the static text resource." },
  "test://static-binary": { mimeType: "image/png", blob: PNG },
  "test://watched-resource": { mimeType: "text/plain", text: "Watched" },
};

function read(uri: string) {
  const id = /^test:\/\/template\/(\w+)\/data$/.exec(uri)?.[1];
  const contents = id ? { mimeType: "application/json", text: JSON.stringify({ id }) } : RESOURCES[uri];
  if (!contents) throw new ResourceNotFoundError(uri);
  return { contents: [{ uri, ...contents }] };
}

function fixture(notify): Server {
  const server = new Server({ name: "fixture", version: "1" }, { capabilities: CAPABILITIES });
  server.setRequestHandler("tools/list", () => ({
    tools: Object.keys(TOOLS).map((name) => ({
      name,
      description: name === "test_trigger_tool_change" ? `Called ${toolChanges} times` : name,
      inputSchema: { type: "object" },
    })),
  }));
  server.setRequestHandler("tools/call", ({ params }, context) =>
    TOOLS[params.name](context, params.arguments, notify),
  );
  server.setRequestHandler("prompts/list", () => ({
    prompts: Object.keys(PROMPTS).map((name) => ({ name, description: name })),
  }));
  server.setRequestHandler("prompts/get", ({ params }, context) =>
    PROMPTS[params.name](context, params.arguments),
  );
  server.setRequestHandler("resources/list", () => ({
    resources: Object.keys(RESOURCES).map((uri) => ({ uri, name: uri, description: uri })),
  }));
  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: [{ uriTemplate: "test://template/{id}/data", name: "template" }],
  }));
  server.setRequestHandler("resources/read", ({ params }) => read(params.uri));
  server.setRequestHandler("completion/complete", () => ({ completion: { values: ["paris"] } }));
  return server;
}

/** `entry` is for `mcpServers`, and exposes each tool under the name that the suite calls. */
export async function startFixture(): Promise<AsyncDisposable & { entry: object }> {
  const handler = createMcpHandler(() => fixture(handler.notify));
  const http = createServer(toNodeHandler(handler));
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  return {
    entry: { url, expose: Object.keys(TOOLS).map((tool) => ({ tool, as: tool })) },
    async [Symbol.asyncDispose]() {
      await handler.close();
      http.close().closeAllConnections();
    },
  };
}
