// Names the servers in what a model reads in every conversation, within a fixed size however many there are.
import type { ServerSummary } from "@reprise/contracts";

const INSTRUCTIONS_LIST_TOKENS = 700;

const INSTRUCTIONS = `Reprise stands in for the user's MCP servers. Find their tools with discover, by a task or by a \
server's name, and call them in execute. In a program, mcp.std.read_resource({ server, uri }) follows a resource_link.`;

/** A high estimate, which needs no tokenizer: half a token for a small letter or a space, and one for any other byte. */
function tokensOf(text: string): number {
  return Buffer.byteLength(JSON.stringify(text)) - (text.match(/[a-z ]/g)?.length ?? 0) / 2;
}

function sentence(entries: readonly string[], others: number): string {
  const rest = others > 0 ? [`${others} more: ask "what is available?"`] : [];
  return `Servers: ${[...entries, ...rest].join("; ")}.`;
}

/** The words on each server give way first, and then the last names. */
export function serverList(servers: readonly ServerSummary[], tokensMax: number): string {
  if (servers.length === 0) return "";
  for (const partsMax of [Infinity, 2, 1]) {
    const entries = servers.map(({ name, about }) =>
      about ? `${name} (${about.split(", ").slice(0, partsMax).join(", ")})` : name,
    );
    const whole = sentence(entries, 0);
    if (tokensOf(whole) <= tokensMax) return whole;
  }
  const names: string[] = [];
  for (const { name } of servers)
    if (tokensOf(sentence([...names, name], servers.length - names.length - 1)) <= tokensMax)
      names.push(name);
  return sentence(names, servers.length - names.length);
}

export function instructionsFor(servers: readonly ServerSummary[]): string {
  return `${INSTRUCTIONS}\n${serverList(servers, INSTRUCTIONS_LIST_TOKENS)}`.trim();
}
