// A script in a model's place. It starts each job knowing nothing of earlier ones, and reads only the replies' text.
import type { Client } from "@modelcontextprotocol/client";
import type { JsonObject } from "@reprise/util/json";
import { tokensOf } from "../support/tokenizer.ts";
import type { Job } from "./jobs.ts";

export interface Effort {
  way: "capability" | "example" | "written";
  calls: number;
  tokensRead: number;
  tokensWritten: number;
}

export interface Connections {
  readonly discover: Client;
  readonly execute: Client;
  readonly givesIntent: boolean;
  readonly onReply?: ((request: object, text: string) => void) | undefined;
}

const callOf = (tool: string): string => `mcp.${tool.replace(":", ".")}(`;
const namesIn = (parameters: string): string[] => parameters.match(/\w+(?=\??:)/g) ?? [];

export class Agent {
  readonly effort: Effort = { way: "written", calls: 0, tokensRead: 0, tokensWritten: 0 };
  /** The paragraphs of what `discover` has said. */
  readonly #seen: string[] = [];
  readonly #to: Connections;
  readonly #job: Job;
  readonly #values: JsonObject;

  constructor(to: Connections, job: Job, values: JsonObject) {
    this.#to = to;
    this.#job = job;
    this.#values = values;
  }

  /** Gives the run's result, and throws if the run did not complete. */
  async work(intent: string): Promise<unknown> {
    await this.#search(intent);
    const program = this.#capability() ?? this.#example() ?? (await this.#write());
    const reply = await this.#call("execute", {
      ...program,
      args: this.#values,
      ...(this.#to.givesIntent && { intent }),
    });
    const run = JSON.parse(reply) as { status: string; result: unknown };
    if (run.status !== "completed") throw new Error(reply);
    return run.result;
  }

  /** The first that takes all the values that the job has. Its other parameters keep their defaults. */
  #capability(): { capability: string } | undefined {
    for (const paragraph of this.#seen) {
      const [, capability, parameters = ""] = /^capabilities\.(\w+)\(([^]*)\)/m.exec(paragraph) ?? [];
      const names = namesIn(parameters);
      if (!capability || !Object.keys(this.#values).every((name) => names.includes(name))) continue;
      this.effort.way = "capability";
      return { capability };
    }
    return undefined;
  }

  /** As it stands, if it calls the job's tools and asks for just the values that the job has. */
  #example(): { code: string } | undefined {
    const code = this.#seen.find((text) => text.startsWith("// This program worked"))?.replace(/^.*\n/, "");
    const asked = namesIn(/Give args \{(.*)\}/.exec(code ?? "")?.[1] ?? "");
    const isFilled = asked.sort().join() === Object.keys(this.#values).sort().join();
    const hasTools = Object.keys(this.#job.tools).every((tool) => code?.includes(callOf(tool)));
    if (!code || !isFilled || !hasTools) return undefined;
    this.effort.way = "example";
    return { code };
  }

  async #write(): Promise<{ code: string }> {
    const { tools, looks = {}, code } = this.#job;
    for (const [tool, words] of Object.entries(tools)) {
      // A reply that only names a tool says to ask for it by its id, which is the shorter way.
      if (!this.#signatureOf(tool) && !this.#seen.some((text) => text.includes(tool)))
        await this.#search(words);
      if (!this.#signatureOf(tool)) await this.#search(tool);
    }
    for (const [tool, look] of Object.entries(looks)) {
      if (!/observed/i.test(this.#signatureOf(tool) ?? ""))
        await this.#call("execute", { code: look, args: this.#values });
    }
    return { code };
  }

  #signatureOf(tool: string): string | undefined {
    return this.#seen.findLast((text) => text.startsWith(`// ${tool} (`));
  }

  async #search(intent: string): Promise<void> {
    this.#seen.push(...(await this.#call("discover", { intent })).split("\n\n"));
  }

  async #call(name: "discover" | "execute", request: JsonObject): Promise<string> {
    const { content } = await this.#to[name].callTool({ name, arguments: request });
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
    this.effort.calls++;
    this.effort.tokensRead += tokensOf(text);
    this.effort.tokensWritten += tokensOf(JSON.stringify(request));
    this.#to.onReply?.(request, text);
    return text;
  }
}
