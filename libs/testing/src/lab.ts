import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { LAB_TOOLS, type LabArgs, type LabResult, structured } from "./lab-tools.ts";

const PAGE_SIZE_MIN = 5;

export interface LabCall {
  readonly tool: string;
  readonly args: LabArgs;
  readonly isWrite: boolean;
}

interface RpcRequest {
  readonly id?: string | number;
  readonly method: string;
  readonly params?: { name?: string; arguments?: LabArgs; cursor?: string };
}

const OWN_CATALOGUE = [...LAB_TOOLS].map(([name, { description, isWrite }]) => ({
  name,
  description,
  annotations: { readOnlyHint: !isWrite },
  inputSchema: { type: "object" },
}));

/**
 * An upstream MCP server on loopback that records every call, so a test sees which effects really happened.
 * Every tool also takes `delayMs`. A write takes effect on arrival and answers afterwards.
 */
export class Lab {
  calls: LabCall[] = [];
  /** Known after `listen`. */
  url = "";
  /** While this is set, a request without it as its bearer token gets 401. */
  token: string | undefined;
  readonly #catalogue: readonly object[];
  readonly #store = new Map<unknown, unknown>();
  readonly #holds = new Map<string, Promise<void>>();
  readonly #server = createServer((request, response) => {
    // A caller may be killed halfway through its request.
    this.#serve(request, response).catch(() => response.destroy());
  });

  /** `catalogue` replaces the listed tools. Those that the lab does not know answer `{ ok: true }`. */
  constructor(catalogue: readonly object[] = OWN_CATALOGUE) {
    this.#catalogue = catalogue;
  }

  get writes(): Omit<LabCall, "isWrite">[] {
    return this.calls.filter((call) => call.isWrite).map(({ tool, args }) => ({ tool, args }));
  }

  reset(): void {
    this.calls = [];
    this.#store.clear();
  }

  /** Calls to this tool take effect but get no answer until the returned function is called. So for `tools/list`. */
  hold(tool: string): () => void {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#holds.set(tool, promise);
    return () => {
      this.#holds.delete(tool);
      resolve();
    };
  }

  async call(tool: string, args: LabArgs = {}): Promise<LabResult> {
    const definition = LAB_TOOLS.get(tool);
    this.calls.push({ tool, args, isWrite: definition?.isWrite ?? false });
    const result = definition ? definition.run(args, this.#store) : structured({ ok: true });
    if (args["delayMs"]) await sleep(Number(args["delayMs"]), undefined, { ref: false });
    if (this.#holds.has(tool)) await this.#holds.get(tool);
    return result;
  }

  /** After `close`, it listens again at the same address. */
  async listen(): Promise<this> {
    await once(this.#server.listen(this.url ? Number(new URL(this.url).port) : 0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/mcp`;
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

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.method !== "POST") return response.writeHead(405).end();
    if (this.token && request.headers.authorization !== `Bearer ${this.token}`)
      return response.writeHead(401).end();
    const message = (await json(request)) as RpcRequest;
    if (message.id === undefined) return response.writeHead(202).end();
    const result = await this.#answer(message);
    const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: message.id, ...reply });
    return response.writeHead(200, { "content-type": "application/json" }).end(body);
  }

  async #answer({ method, params = {} }: RpcRequest): Promise<object | undefined> {
    switch (method) {
      case "initialize":
        return {
          protocolVersion: "2025-11-25",
          capabilities: { tools: {} },
          serverInfo: { name: "lab", version: "1" },
        };
      case "ping":
        return {};
      case "tools/list": {
        await this.#holds.get(method);
        const start = Number(params.cursor ?? 0);
        const end = start + Math.max(PAGE_SIZE_MIN, Math.ceil(this.#catalogue.length / 4));
        const more = end < this.#catalogue.length && { nextCursor: String(end) };
        return { tools: this.#catalogue.slice(start, end), ...more };
      }
      case "tools/call":
        return this.call(params.name ?? "", params.arguments);
      default:
        return undefined;
    }
  }
}
