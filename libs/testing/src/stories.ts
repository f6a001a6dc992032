// Short ways to tell a run's story, for tests of what is decided from it.
import {
  DEFAULT_LIMITS,
  type Decision,
  type ListedTask,
  type Plan,
  type Principal,
  type RunEvent,
  runOptions,
  type Submission,
} from "@reprise/contracts";

export const AGENT: Principal = { tenant: "default", id: "agent-key", role: "agent" };
export const APPROVER: Principal = { tenant: "default", id: "approver-key", role: "approver" };

export type Untimed = RunEvent extends infer Event
  ? Event extends RunEvent
    ? Omit<Event, "at">
    : never
  : never;

export function aSubmission(rest: Partial<Submission> = {}): Submission {
  return {
    tenant: "default",
    run: "run-1",
    at: 0,
    by: AGENT,
    source: { kind: "code", code: "" },
    args: {},
    options: runOptions.parse({}),
    limits: DEFAULT_LIMITS,
    requestDigest: "digest",
    ...rest,
  };
}

/** With tasks, a task list with one layer for each; otherwise an empty program. It cannot be run. */
export function aPlan(tasks?: ListedTask[]): Plan {
  const code = { text: "", mappings: "" };
  const ids = (tasks ?? []).map(({ id }) => id);
  return {
    program: tasks ? { kind: "tasks", tasks } : { kind: "code", code: "" },
    logical: { nodes: [], edges: [] },
    physical: { tasks: [], layers: ids.map((id) => [id]) },
    fusionRate: 0,
    executable: tasks
      ? { kind: "steps", steps: ids.map((id) => ({ id, task: id, dependsOn: [], run: code })) }
      : { kind: "program", code },
  };
}

/** A run that has started, and then these events, a millisecond apart. */
export function story(events: readonly Untimed[], plan: Plan = aPlan()): RunEvent[] {
  const start: Untimed[] = [
    { type: "run.submitted", submission: aSubmission({ source: plan.program }) },
    { type: "run.planned", plan, runtime: 1 },
    { type: "run.started", seed: "seed" },
  ];
  return [...start, ...events].map((event, at) => ({ ...event, at }));
}

type Requested = Extract<Untimed, { type: "call.requested" }>;

/** A write to `crm:send` that needs approval, unless `rest` says otherwise. */
export function requested(call: string, rest: Partial<Requested> = {}): Requested {
  const defaults = {
    tool: "crm:send",
    args: { to: call },
    effect: "write",
    verdict: "ask",
    origin: "program",
  } as const;
  return { type: "call.requested", call, signature: call, ...defaults, ...rest };
}

/** A decision for a person about the calls that `requested` makes. It expires at 1000. */
export function opened(
  id: string,
  kind: Decision["kind"],
  calls: string[],
  rest: Partial<Decision> = {},
): Untimed {
  const shown = calls.map((call) => ({ id: call, tool: "crm:send", args: { to: call } }));
  return {
    type: "decision.opened",
    decision: { id, kind, audience: "person", expiresAt: 1000, calls: shown, ...rest },
  };
}
