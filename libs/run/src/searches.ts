// A run's searches for tools, and what was proposed from each, in the order of its journal.
import { type KeySearch, proposal, type RunEvent, type RunSearch, type Trigger } from "@reprise/contracts";
import type { RunState } from "./state.ts";

type Found = Omit<RunSearch, "index" | "at">;

export const REQUEST_TRIGGER = { kind: "request", message: "A new plan was asked for." } as const;
const DISCOVER_TRIGGER = {
  kind: "discover",
  message: "A search with discover found a tool that the run uses.",
} as const;
const SCOPE_TRIGGER = { kind: "scope", message: "The run may call only discovered tools." } as const;

/** What brought the run's standing proposal, if nobody asked for it. */
export function unaskedTrigger(state: Pick<RunState, "proposal">): Trigger | undefined {
  const { trigger } = (state.proposal !== undefined && proposal.safeParse(state.proposal).data) || {};
  return trigger?.kind === "request" ? undefined : trigger;
}

function foundIn(event: RunEvent): Found | undefined {
  if (event.type === "run.planned" && event.scopeQuery !== undefined)
    return { trigger: SCOPE_TRIGGER, query: event.scopeQuery, tools: event.scope ?? [] };
  const { data } = "proposal" in event ? proposal.safeParse(event.proposal) : {};
  if (!data) return undefined;
  const { trigger = REQUEST_TRIGGER, requirement = "", tools = [], tasks, missing, rationale } = data;
  const query =
    "command" in event && event.command.type === "replan" ? event.command.requirement : requirement;
  return { trigger, query, tools, proposal: { tasks, missing, rationale } };
}

function keySearchesIn(event: RunEvent): readonly KeySearch[] {
  if (event.type === "run.submitted") return event.submission.searches ?? [];
  return event.type === "command.accepted" ? (event.searches ?? []) : [];
}

export function searchesOf(events: readonly RunEvent[]): RunSearch[] {
  const searches: RunSearch[] = [];
  for (const [index, event] of events.entries()) {
    for (const search of keySearchesIn(event)) {
      const isKnown = searches.some(({ at, query }) => at === search.at && query === search.query);
      if (!isKnown) searches.push({ index, trigger: DISCOVER_TRIGGER, ...search });
    }
    const found = foundIn(event);
    if (found) searches.push({ index, at: event.at, ...found });
    const tasks = event.type === "command.accepted" && event.command.type === "replan" && event.command.tasks;
    const latest = tasks && searches.findLast((search) => search.proposal);
    if (tasks && latest) latest.added ??= tasks.map(({ id }) => id);
  }
  return searches;
}
