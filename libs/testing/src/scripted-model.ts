import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** A chat completion request, as far as tests look at it. */
export interface ModelRequest {
  readonly model: string;
  readonly messages: readonly { role: string; content: string | null; tool_calls?: readonly unknown[] }[];
  /** The names of the tools on offer. */
  readonly tools: readonly string[];
  /** Their `parameters`, by name. */
  readonly schemas: Readonly<Record<string, object>>;
  /** The text of all its messages. */
  readonly prompt: string;
  readonly headers: IncomingHttpHeaders;
  /** Its other fields, such as `temperature`. */
  readonly parameters: object;
}

export type ModelMove =
  /** An answer. */
  | string
  /** Native tool calls. Arguments given as text are sent as they are. */
  | { readonly calls: readonly { name: string; args: object | string }[]; readonly text?: string }
  /** Any HTTP reply. */
  | { readonly status: number; readonly body: string; readonly headers?: Record<string, string> };

/** A function can look at the request, or keep the caller waiting. */
export type ScriptLine = ModelMove | ((request: ModelRequest) => ModelMove | Promise<ModelMove>);

interface Body extends Pick<ModelRequest, "model" | "messages"> {
  readonly tools?: readonly { function: { name: string; parameters: object } }[];
}

const UNSCRIPTED: ModelMove = { status: 500, body: '{"error":{"message":"The script has run out."}}' };

/** One native call. An upstream tool's name is `server__tool`. */
export function calling(name: string, args: object | string = {}): ModelMove {
  return { calls: [{ name, args }] };
}

/** A reply in a provider's own words: the message, and the other fields of its choice and of its body. */
export function replying(message: object, choice: object = {}, body: object = {}): ModelMove {
  const choices = [{ message: { role: "assistant", ...message }, finish_reason: "stop", ...choice }];
  return { status: 200, body: JSON.stringify({ choices, ...body }) };
}

function completionOf(model: string, move: Exclude<ModelMove, { status: number }>): object {
  const { text = null, calls = [] } = typeof move === "string" ? { text: move } : move;
  const toolCalls = calls.map(({ name, args }, index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  const hasCalls = toolCalls.length > 0;
  const message = { role: "assistant", content: text, ...(hasCalls && { tool_calls: toolCalls }) };
  const choice = { index: 0, message, finish_reason: hasCalls ? "tool_calls" : "stop" };
  return { id: "scripted", object: "chat.completion", created: 0, model, choices: [choice] };
}

/** An OpenAI-compatible endpoint on loopback that answers each request with the next line of its script. */
export class ScriptedModel {
  requests: ModelRequest[] = [];
  /** The base URL, as in `models.NAME.url`. Known after `listen`. */
  url = "";
  #lines: ScriptLine[] = [];
  #otherwise: ScriptLine = UNSCRIPTED;
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch(() => response.destroy());
  });

  /** Starts afresh with these lines. After them it answers 500, unless `otherwise` says something else. */
  script(...lines: ScriptLine[]): this {
    this.requests = [];
    this.#lines = lines;
    this.#otherwise = UNSCRIPTED;
    return this;
  }

  otherwise(line: ScriptLine): this {
    this.#otherwise = line;
    return this;
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
    return this;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (incoming.url?.split("?")[0] !== "/v1/chat/completions") return response.writeHead(404).end();
    const { model, messages, tools = [], ...parameters } = (await json(incoming)) as Body;
    const request = {
      model,
      messages,
      tools: tools.map((tool) => tool.function.name),
      schemas: Object.fromEntries(tools.map((tool) => [tool.function.name, tool.function.parameters])),
      prompt: messages.map(({ content }) => content ?? "").join("\n"),
      headers: incoming.headers,
      parameters,
    };
    this.requests.push(request);
    const line = this.#lines.shift() ?? this.#otherwise;
    const move = typeof line === "function" ? await line(request) : line;
    const type = { "content-type": "application/json" };
    if (typeof move === "object" && "status" in move) {
      return response.writeHead(move.status, { ...type, ...move.headers }).end(move.body);
    }
    return response.writeHead(200, type).end(JSON.stringify(completionOf(model, move)));
  }
}
