// How the property path that a program spells (`mcp.my_cal.getUser`) reaches a real tool (`my-cal:get-user`).
import { distance } from "fastest-levenshtein";

interface NamedServer<Tool> {
  readonly name: string;
  readonly tools: readonly Tool[];
  readonly problem?: string | undefined;
}

export type Lookup<Found> =
  | { readonly kind: "found"; readonly found: Found }
  | { readonly kind: "unknown" | "ambiguous"; readonly message: string };

const SUGGESTIONS_MAX = 3;
const SLIP_EDITS_MAX = 2;
// Edit distance is quadratic, and no real name is this long.
const COMPARED_CHARS_MAX = 128;

/** The same for all the names that a program can reach by one spelling. */
export const withoutStyle = (name: string): string => name.replace(/[\s./:_-]/g, "").toLowerCase();

const firstWordOf = (name: string): string | undefined => /^[A-Z]*[a-z\d]*/.exec(name)?.[0].toLowerCase();

/** Best first: what a slip of the hand could mean, then names that start with the same word, as a guessed one does. */
export function nearestNames(wanted: string, names: readonly string[]): string[] {
  const target = withoutStyle(wanted).slice(0, COMPARED_CHARS_MAX);
  const firstWord = firstWordOf(wanted);
  return names
    .map((name) => {
      const gap = distance(target, withoutStyle(name));
      return { name, gap, rank: gap <= SLIP_EDITS_MAX ? 0 : firstWordOf(name) === firstWord ? 1 : 2 };
    })
    .sort((a, b) => a.rank - b.rank || a.gap - b.gap)
    .slice(0, SUGGESTIONS_MAX)
    .map(({ name }) => name);
}

/** An exact name wins. Otherwise case and separators are ignored, and the match must be the only one. */
export function lookUp<Item extends { readonly name: string }>(
  items: readonly Item[],
  wanted: string,
  what: string,
): Lookup<Item> {
  const exact = items.find((item) => item.name === wanted);
  if (exact) return { kind: "found", found: exact };
  const alias = withoutStyle(wanted);
  const [found, ...rivals] = items.filter((item) => withoutStyle(item.name) === alias);
  if (found && rivals.length === 0) return { kind: "found", found };
  if (found) {
    const names = [found, ...rivals].map((item) => JSON.stringify(item.name)).join(" or ");
    return {
      kind: "ambiguous",
      message: `The ${what} "${wanted}" could be ${names}. Write the exact name in brackets.`,
    };
  }
  const nearest = nearestNames(
    wanted,
    items.map((item) => item.name),
  );
  const hint = nearest.length > 0 ? ` Nearest: ${nearest.join(", ")}.` : "";
  return { kind: "unknown", message: `There is no ${what} "${wanted}".${hint}` };
}

/** `path` is the server's name, then the parts of the tool's. */
export function resolveTool<Tool extends { readonly name: string }>(
  servers: readonly NamedServer<Tool>[],
  path: readonly string[],
): Lookup<Tool> {
  const [serverName = "", ...parts] = path;
  const server = lookUp(servers, serverName, "server");
  if (server.kind !== "found") return server;
  const { name, tools, problem } = server.found;
  const tool = lookUp(tools, parts.join("."), `${name} tool`);
  if (tool.kind !== "unknown" || problem === undefined) return tool;
  return { kind: "unknown", message: `${tool.message} The server is down: ${problem}` };
}

/** The path that reaches the tool with this id. A server's name holds no colon. */
export function pathOfTool(id: string): string[] {
  const colon = id.indexOf(":");
  return colon < 0 ? [id] : [id.slice(0, colon), id.slice(colon + 1)];
}
