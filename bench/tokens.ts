// The tokens that an agent reads about tools: a whole catalogue, against Reprise's three tools and what they find.
// Usage: npm run bench -- tokens FOLDER, where the folder is a labelled set as docs/internals/performance.md describes.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { OPERATOR_KEY, startSystem } from "../tests/support/system.ts";
import { listTools } from "./support/catalogue.ts";
import { median } from "./support/statistics.ts";
import { loadTaskSet, type Task } from "./support/task-set.ts";
import { ENCODING, tokensOf } from "./support/tokenizer.ts";
import { train } from "./support/train.ts";

const sum = (counts: readonly number[]): number => counts.reduce((all, each) => all + each, 0);

/** The least that a client can tell a model of a tool: no output schema, no annotations, no white space. */
function tokensOfTools(
  tools: readonly { name: string; description?: string; inputSchema: object }[],
): number {
  return tokensOf(
    JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
  );
}

const set = loadTaskSet(process.argv[2]);
await using system = await startSystem({ services: ["gateway", "learner"], config: { learning: {} } });
await listTools(system.context, set.tools);
await train(system.client);
const mcp = new Client({ name: "bench", version: "1" });
const requestInit = { headers: { authorization: `Bearer ${OPERATOR_KEY}` } };
await mcp.connect(new StreamableHTTPClientTransport(new URL(`${system.client.url}/mcp`), { requestInit }));

async function discover(intent: string): Promise<{ tokens: number; found: string[] }> {
  const { content, structuredContent, isError } = await mcp.callTool({
    name: "discover",
    arguments: { intent },
  });
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
  if (isError) throw new Error(text);
  const { tools } = structuredContent as { tools: { id: string }[] };
  return { tokens: tokensOf(intent) + tokensOf(text), found: tools.map(({ id }) => id) };
}

const neverFound: string[] = [];

/** One search for the whole task, and one more, by its id, for each tool that it needs and has not seen yet. */
async function searches({ intent, tools }: Task): Promise<number[]> {
  const replies = [await discover(intent)];
  for (const id of tools) {
    if (replies.some(({ found }) => found.includes(id))) continue;
    const reply = await discover(id);
    if (!reply.found.includes(id)) neverFound.push(id);
    replies.push(reply);
  }
  return replies.map(({ tokens }) => tokens);
}

const whole = tokensOfTools(set.tools);
const standing = tokensOfTools((await mcp.listTools()).tools) + tokensOf(mcp.getInstructions() ?? "");
const perTask = [];
for (const task of set.test) perTask.push(await searches(task));
await mcp.close();

const row = (what: string, tokens: number) => ({
  what,
  tokens,
  spared: `${(100 * (1 - tokens / whole)).toFixed(1)}%`,
});
console.log(`${set.name}: ${perTask.length} tasks, counted with ${ENCODING}.`);
console.log(`Needed tools that no search found: ${neverFound.length}.`, ...new Set(neverFound));
console.table([
  row(`All ${set.tools.length} tools' definitions`, whole),
  row("Reprise's three tools", standing),
  row("with one search, median task", standing + median(perTask.map(([first = 0]) => first))),
  row("with searches until every needed tool is seen, median task", standing + median(perTask.map(sum))),
  row("the same, worst task", standing + Math.max(...perTask.map(sum))),
]);
