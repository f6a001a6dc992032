// An MCP server with resources and prompts, on the official SDK. Every library has the same URIs and names.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, type Resource, ResourceNotFoundError, Server } from "@modelcontextprotocol/server";

const PAGE_SIZE = 400;
const CAPABILITIES = {
  tools: {},
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
};

export class Library implements AsyncDisposable {
  /** The URI of each read, and the name of each prompt that was got. */
  readonly reads: string[] = [];
  resources: Resource[] = [];
  /** Its list of resources waits for this. */
  listing: Promise<unknown> = Promise.resolve();
  readonly #name: string;
  readonly #handler = createMcpHandler(() => this.#server());
  readonly #http = createServer(toNodeHandler(this.#handler));
  readonly notify = this.#handler.notify;

  constructor(name: string) {
    this.#name = name;
    this.reset();
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}/mcp`;
  }

  async listen(): Promise<this> {
    await once(this.#http.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  reset(): void {
    this.reads.length = 0;
    this.listing = Promise.resolve();
    this.resources = [{ uri: "doc://index", name: `${this.#name} index` }];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#handler.close();
    this.#http.close().closeAllConnections();
  }

  #server(): Server {
    const name = this.#name;
    const link = { type: "resource_link", uri: "doc://index", name: `${name} index` } as const;
    const instructions = `In ${name}, search first.\nNever guess.`;
    const server = new Server(
      { name, version: "1", title: `The ${name} pages` },
      { capabilities: CAPABILITIES, instructions },
    );
    server.setRequestHandler("tools/list", () => ({
      tools: [
        {
          name: "search",
          description: `Search ${name}`,
          inputSchema: { type: "object" },
          annotations: { readOnlyHint: true },
        },
      ],
    }));
    server.setRequestHandler("tools/call", () => ({ content: [link] }));
    server.setRequestHandler("resources/list", async ({ params }) => {
      await this.listing;
      const end = Number(params?.cursor ?? 0) + PAGE_SIZE;
      const resources = this.resources.slice(end - PAGE_SIZE, end);
      return { resources, ...(end < this.resources.length && { nextCursor: String(end) }) };
    });
    server.setRequestHandler("resources/templates/list", () => ({
      resourceTemplates: [{ uriTemplate: `doc://${name}{/page}{?q}`, name: `${name} page` }],
    }));
    server.setRequestHandler("resources/read", ({ params: { uri } }) => {
      if (uri.endsWith("missing")) throw new ResourceNotFoundError(uri);
      this.reads.push(uri);
      const text = uri.endsWith("huge") ? "x".repeat(200_000) : `${name} has ${uri}`;
      return { contents: [{ uri, text }] };
    });
    server.setRequestHandler("prompts/list", () => ({
      prompts: [{ name: "summary" }, { name: `${name}_only` }],
    }));
    server.setRequestHandler("prompts/get", ({ params }) => {
      this.reads.push(params.name);
      const text = `Summarise ${name} ${params.arguments?.page}`;
      return {
        messages: [{ type: "text", text } as const, link].map((content) => ({ role: "user", content })),
      };
    });
    server.setRequestHandler("completion/complete", ({ params: { ref, argument } }) => ({
      completion: { values: [`${name} ${"uri" in ref ? ref.uri : ref.name} ${argument.value}`] },
    }));
    return server;
  }
}
