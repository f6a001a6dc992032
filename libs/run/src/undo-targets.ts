// Which writes an undo is for. A task's `undo` is for that task. `compensate` names no write, so the journal's
// evidence decides: the identifiers that the two share, their server, and where the undo was registered.
import type { CallStatus } from "@reprise/contracts";
import { withoutStyle } from "@reprise/util/tool-names";
import { argumentsOf, contradicts, serverOf, subjectOf } from "./identifiers.ts";
import type { CallState, RegisteredUndo, RunState } from "./state.ts";
import { taskListOf } from "./steering.ts";
import { WriteIndex } from "./write-index.ts";

/** If it is certain, these undos together undo exactly these writes. If not, any of them may undo any. */
export interface UndoTarget {
  readonly undos: readonly string[];
  readonly writes: readonly string[];
  readonly isCertain: boolean;
}

type Writes = readonly CallState[];

/** The writes that stand around a registration. Undos that were registered in a row share one. */
interface Stretch {
  readonly undos: RegisteredUndo[];
  readonly before: Writes;
  readonly next: CallState | undefined;
}

export const undoCallId = ({ call }: { readonly call: string }): string => `undo-${call}`;

const serverKey = (call: { readonly tool: string }): string => withoutStyle(serverOf(call) ?? "");

function target(undos: readonly RegisteredUndo[], writes: Writes, isCertain: boolean): UndoTarget {
  return { undos: undos.map(undoCallId), writes: writes.map(({ id }) => id), isCertain };
}

/** The task whose own `undo` each registration is. */
function tasksOfUndos(state: RunState): Map<RegisteredUndo, string> {
  const tasks = new Map((taskListOf(state) ?? []).map((task) => [task.id, task]));
  const finished = state.finishedSteps.filter((id) => tasks.get(id)?.undo);
  const hasOtherUndos = [...tasks.values()].some(({ code }) => code?.includes("compensate"));
  const lastOfTask = new Map<string, RegisteredUndo>();
  state.registeredUndos.forEach((undo, index) => {
    // Journal format 1 names no step, but each task registered its undo as it finished.
    const step = undo.step ?? (hasOtherUndos || state.laterWrites ? undefined : finished.get(index));
    const task = tasks.get(step ?? "");
    if (!task?.undo) return;
    if (!task.code?.includes("compensate") || state.steps.get(task.id)?.kind === "value")
      lastOfTask.set(task.id, undo);
  });
  return new Map([...lastOfTask].map(([task, undo]) => [undo, task]));
}

function stretchesOf(state: RunState, isWrite: (call: CallState) => boolean): Stretch[] {
  const calls = [...state.calls.values()];
  const groups: { undos: RegisteredUndo[]; before: Writes }[] = [];
  let from = 0;
  for (const undo of state.registeredUndos) {
    const before = calls.slice(from, undo.callsBefore).filter(isWrite);
    from = undo.callsBefore;
    if (before.length > 0 || groups.length === 0) groups.push({ undos: [], before });
    groups.at(-1)?.undos.push(undo);
  }
  const afterLast = calls.slice(from).find(isWrite);
  return groups.map((group, index) => ({ ...group, next: groups[index + 1]?.before[0] ?? afterLast }));
}

class Matcher {
  readonly targets: UndoTarget[] = [];
  readonly #claimed = new Set<string>();
  readonly #tookEffect: (write: CallState) => boolean;

  constructor(statuses: ReadonlyMap<string, CallStatus>) {
    this.#tookEffect = ({ id }) => statuses.get(id) === "made" || statuses.get(id) === "in_doubt";
  }

  add(undos: readonly RegisteredUndo[], writes: Writes, isCertain: boolean): void {
    this.targets.push(target(undos, writes, isCertain));
    if (isCertain) for (const { id } of writes) this.#claimed.add(id);
  }

  /** Of undos that name one thing, and the writes to it: one undo for each write leaves no doubt. */
  matchNamed(
    undos: readonly RegisteredUndo[],
    named: Writes,
    nearby: (undo: RegisteredUndo) => Writes,
  ): void {
    const writes = new Set(this.#unclaimed(named));
    const left = undos.filter((undo) => {
      const near = this.#unclaimed(nearby(undo)).filter((write) => writes.has(write));
      if (near.length === 1) this.add([undo], near, true);
      return near.length !== 1;
    });
    const rest = this.#unclaimed(named);
    if (left.length >= rest.length && left.length > 0) this.add(left, rest, true);
    // Deleting a thing also takes back the other writes to it, and restoring it may not.
    this.add(undos, named, false);
  }

  /** For undos that share no identifier with any write. */
  matchByPlace(undos: readonly RegisteredUndo[], { before, next }: Stretch): void {
    const earlier = this.#unclaimed(before);
    const near = earlier.length > 0 ? earlier : this.#unclaimed(next ? [next] : []);
    for (const [server, own] of Map.groupBy(undos, serverKey)) {
      const writes = near.filter((write) => serverKey(write) === server);
      const isAboutAnother = (write: CallState, index: number): boolean =>
        contradicts(argumentsOf(write.args), subjectOf(argumentsOf(own[index]?.args ?? {})));
      const isCertain = writes.length === own.length && !writes.some(isAboutAnother);
      this.add(own, writes.length > 0 ? writes : near, isCertain);
    }
  }

  #unclaimed(writes: Writes): Writes {
    return writes.filter((write) => this.#tookEffect(write) && !this.#claimed.has(write.id));
  }
}

/** `statuses` are those from before any undo. */
export function undoTargetsOf(state: RunState, statuses: ReadonlyMap<string, CallStatus>): UndoTarget[] {
  const isWrite = ({ effect, origin }: CallState): boolean => effect !== "read" && origin !== "undo";
  const writes = [...state.calls.values()].filter(isWrite);
  const matcher = new Matcher(statuses);

  const tasks = tasksOfUndos(state);
  const writesOfTask = Map.groupBy(writes, ({ step }) => step);
  for (const [undo, task] of tasks) matcher.add([undo], writesOfTask.get(task) ?? [], true);

  const stretches = stretchesOf(state, isWrite);
  const stretchOf = new Map(stretches.flatMap((it) => it.undos.map((undo) => [undo, it] as const)));
  const index = new WriteIndex(writes, serverKey);
  const named = new Map<Writes, RegisteredUndo[]>();
  const unnamed = new Set<RegisteredUndo>();
  for (const undo of state.registeredUndos.filter((it) => !tasks.has(it))) {
    const things = index.namedBy(undo);
    if (things.length === 0) unnamed.add(undo);
    for (const thing of things) (named.get(thing) ?? named.set(thing, []).get(thing))?.push(undo);
  }

  for (const [thing, undos] of named) {
    const nearby = (undo: RegisteredUndo): Writes => {
      const stretch = stretchOf.get(undo);
      return thing.length > 1 && stretch?.undos.length === 1 ? stretch.before : [];
    };
    matcher.matchNamed(undos, thing, nearby);
  }
  for (const stretch of stretches) {
    const undos = stretch.undos.filter((undo) => unnamed.has(undo));
    matcher.matchByPlace(undos, stretch);
  }
  return matcher.targets;
}
