// A server that lists its tools only to those who have signed in has none until the first of them does.
import { type Lookup, lookUp } from "@reprise/util/tool-names";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";

export const STAND_IN_DIGEST = "not listed yet";

/**
 * Any name on such a server gives a stand-in, so that the call can ask its person to sign in. A stand-in is never
 * sent: the call is judged again as the real tool. Until then it counts as a write, which no run leaves behind.
 */
export async function resolveOrStandIn(
  toolbox: Toolbox,
  tenant: string,
  path: readonly string[],
  purpose?: { forSending: boolean },
): Promise<Lookup<ResolvedTool>> {
  const lookup = await toolbox.resolve(tenant, path, purpose);
  if (lookup.kind !== "unknown") return lookup;
  const [serverName = "", ...parts] = path;
  const owner = lookUp(await toolbox.servers(tenant), serverName, "server");
  if (owner.kind !== "found" || !owner.found.awaitsSignIn) return lookup;
  const { name: server, entry, seenTools } = owner.found;
  // Under an earlier entry the tool may have made a write, and a repeat is known by the tool's exact name.
  const seen = lookUp(seenTools, parts.join("."), "tool");
  const name = seen.kind === "found" ? seen.found.name : parts.join(".");
  const found: ResolvedTool = {
    id: `${server}:${name}`,
    server,
    name,
    description: "",
    inputSchema: {},
    effect: "write",
    verdict: "allow",
    digest: STAND_IN_DIGEST,
    parallel: false,
    stateful: entry.stateful,
    perPerson: true,
  };
  return { kind: "found", found };
}
