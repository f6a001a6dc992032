// The right answer for a program: what Node gives when it runs the text from top to bottom.
import { createContext, runInContext } from "node:vm";
import type { Json, JsonObject } from "@reprise/util/json";
import { MemoryLab } from "./memory-lab.ts";

export interface Observed {
  readonly ending: { result: Json } | { error: { name: string; message: string } };
  readonly writes: MemoryLab["writes"];
  readonly logs: readonly string[];
}

const asJson = <Value>(value: unknown): Value => JSON.parse(JSON.stringify(value) ?? "null") as Value;
const shared = createContext();

/** A program that patches built-ins needs a context of its own. Log lines must be strings. */
export async function runPlainly(code: string, args: Json, { ownContext = false } = {}): Promise<Observed> {
  const context = ownContext ? createContext() : shared;
  const parse = runInContext("JSON.parse", context) as (text: string) => unknown;
  const lab = new MemoryLab();
  const logs: string[] = [];
  const toolOf =
    (_: object, tool: string) =>
    async (input = {}) => {
      const answer = lab.call(tool, asJson<JsonObject>(input));
      await new Promise(setImmediate);
      if (answer.kind === "value") return parse(JSON.stringify(answer.value));
      throw Object.assign(new Error(answer.message), { name: "ToolError" });
    };
  const mcp = { lab: new Proxy({}, { get: toolOf }) };
  const console = { log: (line: string) => void logs.push(line) };
  const text = `(mcp, args, console, setTimeout, Buffer) => (async function () { "use strict";\n${code}\n})()`;
  try {
    const result: unknown = await runInContext(text, context)(
      mcp,
      parse(JSON.stringify(args)),
      console,
      setTimeout,
      Buffer,
    );
    return { ending: { result: asJson(result) }, writes: lab.writes, logs };
  } catch (error) {
    const { name, message } = error as Error;
    return { ending: { error: { name, message } }, writes: lab.writes, logs };
  }
}
