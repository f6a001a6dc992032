// The floor: the same source in a new isolate, with no log, no policy and no analysis.
import type { JsonObject } from "@reprise/util/json";
import ivm from "isolated-vm";
import { serve } from "./http.ts";
import type { Submission } from "./programs.ts";
import { callTool } from "./tool-client.ts";

const PRELUDE = `
  const tool = (name) => (input) =>
    $0.apply(undefined, [name, input], { arguments: { copy: true }, result: { promise: true, copy: true } });
  const mcp = { bench: { advance: tool("advance"), read: tool("read") } };
  const args = $1;`;

const host = new ivm.Reference((name: string, input: JsonObject) => callTool(name, input));

async function run({ code, args }: Submission): Promise<unknown> {
  const isolate = new ivm.Isolate();
  try {
    const context = await isolate.createContext();
    return await context.evalClosure(
      `${PRELUDE} return (async () => { ${code} })();`,
      [host, new ivm.ExternalCopy(args).copyInto({ release: true })],
      { result: { promise: true, copy: true } },
    );
  } finally {
    // After the reply, as Reprise does it.
    setImmediate(() => isolate.dispose());
  }
}

await serve({ run });
