import type { Capability, CapabilityParameter } from "@reprise/contracts";
import { type Catalogue, digestsIn } from "@reprise/control";
import { lookUp, resolveTool } from "@reprise/util/tool-names";
import type { Episode } from "../episodes/episode.ts";
import type { CallTargets } from "../programs/generalize.ts";
import { activated } from "./health.ts";
import { nameFor } from "./naming.ts";

interface CapabilityDraft {
  readonly name?: string | undefined;
  readonly code: string;
  readonly parameters: readonly CapabilityParameter[];
  readonly fingerprints: readonly string[];
  readonly reach: CallTargets;
  readonly example: Pick<Episode, "id" | "intent" | "tools" | "capabilities">;
}

/** Its tools are those that the run called and those that its code names, even in a branch that was not taken. */
export function defineCapability(
  draft: CapabilityDraft,
  catalogue: Catalogue,
  capabilities: readonly Capability[],
  now: number,
): Capability {
  const { code, parameters, fingerprints, reach, example } = draft;
  const ownTools = new Set<string>();
  const uses = new Set<string>();
  let isOpen = reach.isOpen;
  for (const path of reach.paths) {
    if (path[0] === "cap") {
      const used = lookUp(capabilities, path[1] ?? "", "capability");
      if (used.kind === "found") uses.add(used.found.name);
      else isOpen = true;
    } else {
      const tool = resolveTool(catalogue, path);
      if (tool.kind === "found") ownTools.add(tool.found.id);
      else isOpen = true;
    }
  }
  const tools = new Set([...example.tools, ...ownTools]);
  const described = { intent: example.intent, tools: [...tools], parameters: [...parameters] };
  const capability: Capability = {
    name: draft.name ?? nameFor(described, capabilities),
    version: 1,
    ...described,
    intent: example.intent || `Call ${[...tools].join(", ") || "no tool"}`,
    code,
    status: "active",
    fromRun: example.id,
    uses: [...uses],
    ...(uses.size > 0 && !isOpen && { ownTools: [...ownTools] }),
    isOpen,
    ...(reach.fixedTexts?.length && { fixedTexts: [...reach.fixedTexts] }),
    fingerprints: [...fingerprints],
    toolDigests: {},
    formerNames: [],
    createdAt: now,
    statusAt: now,
  };
  return activated(capability, { digests: digestsIn(catalogue), capabilities }, now);
}
