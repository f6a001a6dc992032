import { proposal, type RunSearch } from "@reprise/contracts";
import { bold, dim, indent, type Line, linesOf } from "../terminal/text.ts";

function findingLines({
  query,
  tools,
  proposal: proposed,
}: Pick<RunSearch, "query" | "tools" | "proposal">): Line[] {
  const { tasks = [], missing = [], rationale = "" } = proposed ?? {};
  return [
    ...(query ? [[dim("Searched for: "), query]] : []),
    ...(tools.length > 0 ? [[dim("Found: "), tools.join(", ")]] : []),
    ...(rationale ? linesOf(rationale) : []),
    ...(tasks.length > 0 ? [[dim("Tasks: "), JSON.stringify(tasks)]] : []),
    ...missing.map(({ task, argument, type }) => [dim("To fill in: "), `${argument} (${type}) of ${task}`]),
  ];
}

export function proposalLines(standing: unknown): Line[] {
  const { data } = proposal.safeParse(standing);
  if (!data) return [];
  const { trigger, requirement: query = "", tools = [] } = data;
  return [...(trigger ? [trigger.message] : []), ...findingLines({ query, tools, proposal: data })];
}

export function searchLines(searches: readonly RunSearch[]): Line[] {
  if (searches.length === 0) return [dim("The run has made no search.")];
  return searches.flatMap((search, place) => [
    [bold(`${place + 1}. `), search.trigger.message, dim(`  (entry ${search.index})`)],
    ...indent([
      ...findingLines(search),
      ...(search.added ? [[dim("Then added: "), search.added.join(", ")]] : []),
    ]),
  ]);
}
