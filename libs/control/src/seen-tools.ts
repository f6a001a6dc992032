// What each server has said of its tools so far, so that it cannot gain a permission by saying something else.
import {
  type CatalogueTool,
  type Claim,
  claim as claims,
  type SeenTool,
  type SeenToolsEvent,
} from "@reprise/contracts";
import { sameJson } from "@reprise/util/json";
import { withoutStyle } from "@reprise/util/tool-names";

/** Past either limit a tool is not kept, and so its `readOnlyHint` waits for a person. */
const TOOLS_PER_SERVER_MAX = 20_000;
const NAME_CHARS_MAX = 256;

/** By server, then by tool. */
export type SeenTools = ReadonlyMap<string, ReadonlyMap<string, SeenTool>>;

export type ToolHints = Pick<CatalogueTool, "hint" | "declaresWrite" | "destructiveHint">;

export interface ListedToolDigest {
  readonly name: string;
  readonly digest: string;
  readonly claim: Claim | undefined;
}

export function claimOf({ hint, declaresWrite, destructiveHint }: ToolHints): Claim {
  if (hint === "read") return "reads";
  if (!declaresWrite) return "nothing";
  if (destructiveHint === undefined) return "writes";
  return destructiveHint ? "destroys" : "adds";
}

export function isRiskier(claim: Claim, than: Claim): boolean {
  return claims.options.indexOf(claim) > claims.options.indexOf(than);
}

export function evolveSeenTools(seen: SeenTools, event: SeenToolsEvent): SeenTools {
  const tools = new Map(seen.get(event.server));
  if (event.type === "tools.seen") for (const tool of event.tools) tools.set(tool.name, tool);
  else {
    for (const { name, digest } of event.tools)
      tools.set(name, { name, firstDigest: digest, ...tools.get(name), claim: "reads", isRead: true });
  }
  return new Map(seen).set(event.server, tools);
}

function seenAgain(known: SeenTool, claim: Claim, now: number): SeenTool {
  return {
    ...known,
    firstClaim: known.firstClaim ?? claim,
    claim,
    ...(known.claim && isRiskier(claim, known.claim) && { riskierAt: now }),
    isRead: known.isRead && claim === "reads",
  };
}

/** The event that keeps what is new in a server's list of tools, if anything is. */
export function decideListing(
  seen: SeenTools,
  server: string,
  listed: readonly ListedToolDigest[],
  now: number,
): SeenToolsEvent | undefined {
  const before = seen.get(server) ?? new Map<string, SeenTool>();
  // A program that calls `send_note` also reaches `sendNote`, so a new spelling of a write is no new tool.
  const writes = new Set(before.values().flatMap(({ name, isRead }) => (isRead ? [] : [withoutStyle(name)])));
  const changed = listed.flatMap(({ name, claim }) => {
    const known = before.get(name);
    const next = known && claim && seenAgain(known, claim, now);
    return next && !sameJson(next, known) ? [next] : [];
  });
  const added = listed
    .filter(({ name }) => !before.has(name) && name.length <= NAME_CHARS_MAX)
    .slice(0, Math.max(0, TOOLS_PER_SERVER_MAX - before.size))
    .map(({ name, digest, claim }): SeenTool => {
      const isRead = claim === "reads" && !writes.has(withoutStyle(name));
      return { name, firstDigest: digest, firstClaim: claim, claim, isRead };
    });
  const tools = [...changed, ...added];
  return tools.length > 0 ? { type: "tools.seen", server, tools } : undefined;
}
