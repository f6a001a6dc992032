// A run's open decisions with all that an inbox shows of them.
import {
  type CallSite,
  type Decision,
  type LogicalNode,
  type PendingDecision,
  type PlannedStep,
  type ShownCall,
  taskOfNodes,
} from "@reprise/contracts";
import type { RunState } from "./state.ts";

const CONTEXT_LINES = 2;
const LINE_CHARS_MAX = 400;
const STEPS_MAX = 20;

function excerptAt(source: readonly string[], line: number): CallSite["excerpt"] {
  const firstLine = Math.max(1, line - CONTEXT_LINES);
  const lines = source
    .slice(firstLine - 1, line + CONTEXT_LINES)
    .map((text) =>
      text.length > LINE_CHARS_MAX ? `${text.slice(0, LINE_CHARS_MAX).toWellFormed()}…` : text,
    );
  return lines.length > 0 ? { firstLine, lines } : undefined;
}

/** Splits where JavaScript does, so that the lines have the numbers that plans and errors give. */
export function sourceLines(code: string): string[] {
  return code.trimEnd().split(/\r\n|[\n\r\u2028\u2029]/);
}

/** The nodes that run in these tasks, those in callbacks included. */
function nodesOfTasks({ plans }: RunState, isWanted: (task: string) => boolean): LogicalNode[] {
  const plan = plans.at(-1);
  if (!plan) return [];
  const taskOf = taskOfNodes(plan);
  return plan.logical.nodes.filter(({ id }) => taskOf.has(id) && isWanted(taskOf.get(id)!));
}

function stepsOf(nodes: readonly LogicalNode[]): PlannedStep[] {
  return nodes.slice(0, STEPS_MAX).map(({ tool, range }) => ({ tool, line: range?.start.line }));
}

/** The first calls of the plan that the run has not reached, and may yet. */
export function callsAhead(state: RunState, isWanted: (node: LogicalNode) => boolean): PlannedStep[] {
  if (state.outcome) return [];
  const reached = new Set([...state.calls.values()].map(({ step, node }) => step ?? node));
  const isUnfinished = (task: string): boolean =>
    !state.tasks.has(task) || state.tasks.get(task)?.runningSince !== undefined;
  const isAhead = ({ id }: LogicalNode): boolean => !reached.has(id) && !state.steps.has(id);
  return stepsOf(nodesOfTasks(state, isUnfinished).filter((node) => isWanted(node) && isAhead(node)));
}

function nodesHeldBack(state: RunState, { layer }: Decision): LogicalNode[] {
  const tasks = new Set(layer?.tasks);
  return layer ? nodesOfTasks(state, (task) => tasks.has(task)) : [];
}

function startingAt(state: RunState, open: Decision): PlannedStep[] {
  return stepsOf(nodesHeldBack(state, open).filter(({ kind, executable }) => executable || kind === "tool"));
}

/** A program's tasks have ids such as `t2`, which do not say what approving a checkpoint lets it call. */
export function shownDecision(state: RunState, open: Decision): Decision {
  if (!open.layer) return open;
  const calls = nodesHeldBack(state, open).filter(({ kind }) => kind === "tool" || kind === "capability");
  const tools = [...new Set(calls.map(({ tool }) => tool))].slice(0, STEPS_MAX);
  return { ...open, layer: { ...open.layer, tools } };
}

export function pendingDecisionsOf(state: RunState): PendingDecision[] {
  if (state.openDecisions.isEmpty()) return [];
  const { run, intent } = state.submission;
  const program = state.plans[0]?.program;
  const source = program?.kind === "code" ? sourceLines(program.code) : [];
  const siteOf = ({ id, line }: ShownCall): CallSite => {
    const call = state.calls.get(id);
    const capability = call?.within === undefined ? undefined : state.capabilities.get(call.within)?.name;
    return { call: id, task: call?.step, capability, excerpt: line ? excerptAt(source, line) : undefined };
  };
  const unasked = callsAhead(state, ({ verdict, effect }) => verdict === "allow" && effect !== "read");
  return [...state.openDecisions.values()].map((open) => ({
    run,
    intent,
    openedAt: state.decisions.get(open.id)?.at ?? state.updatedAt,
    decision: shownDecision(state, open),
    sites: (open.calls ?? []).map(siteOf),
    unasked,
    starting: startingAt(state, open),
  }));
}
