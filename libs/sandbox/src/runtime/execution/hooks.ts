// What compiled code is given to talk to the executor.
import type { PlanHooks } from "@reprise/contracts";
import { isLargerThan, nestsDeeperThan } from "../../wire/json-text.ts";
import type { WirePlan } from "../../wire/messages.ts";
import { bare, defineProperty, isArray, NativeUint32Array, stringify } from "../core/intrinsics.ts";
import { isPlainData } from "../core/plain-data.ts";
import { countersFor, post, turnNumber, turnOffsetMs } from "../core/turn-report.ts";
import { noteThrow } from "../errors/errors.ts";
import { noteAdoption, noteRejection, watch, watchCalls } from "../errors/rejections.ts";
import { createEarlyReads } from "../read-ahead/early-reads.ts";
import type { Path } from "../requests/paths.ts";
import { originFields, type RequestOrigin } from "../requests/requests.ts";
import { pathJson } from "../requests/scope.ts";
import { jsonOf, limitOf } from "../values/limits.ts";

/** A hint is copied on top of the call that it stands for, so it must not be what fills the memory. */
const HINT_BYTES_MAX = 64 * 1024;
const HINTS_PER_TURN_MAX = 256;

/** Follows one plan as it runs. */
export interface PlanObserver {
  readonly counts: Uint32Array;
  enter(task: number): void;
  nodeId(node: number): string | null;
}

/** For the run's own plan. `beforeLayer` is told the layer of each task that is entered. */
export function reportingObserver(plan: WirePlan, beforeLayer?: (layer: number) => void): PlanObserver {
  const last = { task: -1, turn: -1 };
  return {
    counts: countersFor(plan.nodes),
    enter(task) {
      if (!(task >= 0 && task < plan.tasks.length) || (task === last.task && turnNumber() === last.turn))
        return;
      const { id, layer } = plan.tasks[task]!;
      beforeLayer?.(layer);
      last.task = task;
      last.turn = turnNumber();
      post("progress", `{"kind":"task","task":${stringify(id)},"offsetMs":${turnOffsetMs()}}`);
    },
    nodeId: (node) => (node >= 0 && node < plan.nodes.length ? plan.nodes[node]! : null),
  };
}

/** For a capability, whose tasks and nodes are not the run's. */
export function silentObserver(plan: WirePlan): PlanObserver {
  return { counts: new NativeUint32Array(plan.nodes.length), enter() {}, nodeId: () => null };
}

const hints = { turn: -1, left: 0 };

function isToolPath(path: Path): boolean {
  if (!isPlainData(path) || !isArray(path) || path.length < 2 || path[0] === "cap") return false;
  for (let index = 0; index < path.length; index++) if (typeof path[index] !== "string") return false;
  return true;
}

function hintJson(args: unknown): string | undefined {
  const json = args === undefined ? "{}" : isPlainData(args) ? jsonOf(args, "input") : undefined;
  if (json?.[0] !== "{" || isLargerThan(json, HINT_BYTES_MAX)) return undefined;
  return isLargerThan(json, limitOf("valueBytes")) || nestsDeeperThan(json, limitOf("nestingDepth"))
    ? undefined
    : json;
}

/** A later read must not pass one whose hint was dropped, so the rest of the turn's hints are dropped too. */
function readAhead(origin: RequestOrigin, path: Path, args: unknown): void {
  if (hints.turn !== turnNumber()) {
    hints.turn = turnNumber();
    hints.left = HINTS_PER_TURN_MAX;
  }
  const json = hints.left > 0 && isToolPath(path) ? hintJson(args) : undefined;
  hints.left = json === undefined ? 0 : hints.left - 1;
  if (json === undefined) return;
  post("requests", `{"kind":"read_ahead","path":${pathJson(path)},"args":${json}${originFields(origin)}}`);
}

export function createHooks(observer: PlanObserver, origin: RequestOrigin): PlanHooks {
  return {
    counts: observer.counts,
    enter: observer.enter,
    site(node) {
      origin.node = observer.nodeId(node);
    },
    readAhead: (path, args) => readAhead(origin, path, args),
    early: createEarlyReads((path, args) => readAhead(origin, path, args)),
    thrown: (value) => noteThrow(value),
    rejects(reason) {
      noteRejection(reason, origin.step);
      return reason;
    },
    resolves: (value) => noteAdoption(value, origin.step),
    Watched: function (promise: object) {
      return watch(promise, origin.step);
    } as unknown as PlanHooks["Watched"],
    watchCalls(callee, name) {
      defineProperty(callee, "name", bare({ value: name }));
      return watchCalls(callee, origin.step);
    },
  };
}
