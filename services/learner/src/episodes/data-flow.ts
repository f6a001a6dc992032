import type { Trace } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { partsOf, scalarText } from "../text/values.ts";
import type { EpisodeCall, Link } from "./episode.ts";

/** Shorter values, such as 1 or "en", turn up in results and arguments by chance. */
const DISTINCTIVE_CHARS_MIN = 3;

export function distinctLinks(links: readonly Link[]): Link[] {
  const byKey = new Map(links.map((link) => [JSON.stringify(link), link]));
  return [...byKey.values()].filter(([from, to]) => from !== to);
}

function distinctiveValues(value: Json | undefined): string[] {
  const texts = partsOf(value).map((part) => scalarText(part.value) ?? "");
  return texts.filter(({ length }) => length >= DISTINCTIVE_CHARS_MIN);
}

/** Links a call to the one whose result first brought up a value of its arguments. */
export function flowOfValues(calls: readonly EpisodeCall[]): Link[] {
  // A value that was an argument first came from the caller, and a result only echoes it.
  const origins = new Map<string, string | undefined>();
  const links: Link[] = [];
  for (const { tool, args, result } of calls) {
    for (const value of distinctiveValues(args)) {
      const origin = origins.get(value);
      if (origin === undefined) origins.set(value, undefined);
      else links.push([origin, tool]);
    }
    for (const value of distinctiveValues(result)) if (!origins.has(value)) origins.set(value, tool);
  }
  return distinctLinks(links);
}

/** The analyzer's data edges between nodes that ran: from tool to tool through any operations, and those of operations. */
export function flowOfProgram({ nodes, edges, calls }: Trace): { links: Link[]; operationLinks: Link[] } {
  const called = new Map(
    calls.filter(({ status }) => status === "succeeded").map((call) => [call.node, call.tool]),
  );
  const calledTools = new Set(calls.filter(({ status }) => status === "succeeded").map(({ tool }) => tool));
  const tools = new Map<string, string>();
  const operations = new Map<string, string>();
  for (const { id, kind, tool } of nodes) {
    if (kind === "operation") operations.set(id, tool);
    const realTool = called.get(id) ?? tool;
    if (kind === "tool" && calledTools.has(realTool)) tools.set(id, realTool);
  }

  const dataEdges = edges.filter(({ kind }) => kind === "data");
  const outgoing = Map.groupBy(dataEdges, ({ from }) => from);
  const links: Link[] = [];
  for (const [start, source] of tools) {
    // A Set's iteration also visits what is added on the way.
    const reached = new Set((outgoing.get(start) ?? []).map(({ to }) => to));
    for (const id of reached) {
      const target = tools.get(id);
      if (target !== undefined) links.push([source, target]);
      else for (const { to } of outgoing.get(id) ?? []) reached.add(to);
    }
  }

  const operationLinks = dataEdges.flatMap(({ from, to }): Link[] => {
    const [source, target] = [from, to].map((id) => tools.get(id) ?? operations.get(id));
    return source && target && (operations.has(from) || operations.has(to)) ? [[source, target]] : [];
  });
  return { links: distinctLinks(links), operationLinks: distinctLinks(operationLinks) };
}
