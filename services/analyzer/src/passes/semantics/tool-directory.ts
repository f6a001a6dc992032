// As much of the catalogue as an analysis depends on.
import { type Capability, type CatalogueServer, type CatalogueTool } from "@reprise/contracts";

export type ToolFacts = Pick<CatalogueTool, "id" | "name" | "effect" | "verdict" | "conditional"> & {
  /** Whether its server allows reads to be fetched early. */
  readonly parallel: boolean;
};

export interface ToolDirectory {
  readonly servers: readonly {
    readonly name: string;
    readonly problem?: string | undefined;
    /** It has not listed its tools yet, so only the executor can tell which exist. */
    readonly starting?: boolean | undefined;
    readonly tools: readonly ToolFacts[];
  }[];
  readonly capabilities: readonly { readonly name: string }[];
}

export function directoryOf(
  servers: readonly CatalogueServer[],
  capabilities: readonly Capability[],
): ToolDirectory {
  return {
    servers: servers.map(({ name, problem, starting, perPerson, denied, parallel, tools }) => ({
      name,
      problem,
      starting: starting || (perPerson && !denied && problem !== undefined && tools.length === 0),
      tools: tools.map((tool) => ({
        id: tool.id,
        name: tool.name,
        effect: tool.effect,
        verdict: tool.verdict,
        conditional: tool.conditional,
        parallel,
      })),
    })),
    capabilities: capabilities.map(({ name }) => ({ name })),
  };
}

/** Why a call to this tool cannot be sent early, or be passed by one that is. */
export function whyNotEarly({ effect, verdict, conditional, parallel }: ToolFacts): string | undefined {
  if (effect !== "read") return "it is a write";
  if (conditional) return "rules on its arguments decide whether it may go";
  if (verdict === "ask") return "it needs approval";
  if (verdict === "deny") return "policy denies it";
  return parallel ? undefined : "its server takes calls in order";
}
