// One run: its own plan, and the capabilities that it loads.
import type { StartMessage, WirePlan } from "../wire.ts";
import { noteThrow } from "./errors.ts";
import { parseExactly } from "./exact-integers.ts";
import { type Ending, execute, failure, outcomeJson, type Setting } from "./execution.ts";
import { reportingObserver, silentObserver } from "./hooks.ts";
import { dictionary } from "./intrinsics.ts";
import { serialise } from "./limits.ts";
import { post, postOutcome } from "./outbox.ts";
import { firstUnhandled } from "./rejections.ts";
import { hasOpen, type Origin, takeRequest } from "./requests.ts";
import { TaskList } from "./task-list.ts";
import { hasTimers } from "./timers.ts";

type ProgramPlan = Extract<WirePlan, { kind: "program" }>;

async function runProgram(
  plan: ProgramPlan,
  setting: Setting,
  onEnd: (ending: Ending) => void,
): Promise<void> {
  let ending: Ending;
  try {
    ending = { kind: "value", json: serialise(await execute(plan.code, setting, {})) ?? "null" };
  } catch (thrown) {
    ending = failure(thrown);
  }
  onEnd(ending);
}

export class Run {
  readonly #start: StartMessage;
  readonly #hold: (layer: number) => void;
  readonly #enteredLayers = dictionary<true>();
  #mustHoldOnce = false;
  #taskList: TaskList | undefined;
  #ending: Ending | undefined;
  #capabilitiesUnderWay = 0;

  /** `hold` blocks until the run may enter a layer. */
  constructor(start: StartMessage, hold: (layer: number) => void) {
    this.#start = start;
    this.#hold = hold;
  }

  begin(): void {
    const { plan, args, holdAtLayers, parallel } = this.#start;
    const origin: Origin = { step: null, within: null, permissionSet: null, node: null };
    const enterLayer = (layer: number): void => this.#enterLayer(layer);
    const onEnd = (ending: Ending): void => this.#end(ending);
    if (plan.kind === "program") {
      void runProgram(plan, { observer: reportingObserver(plan, enterLayer), origin, args }, onEnd);
    } else {
      const beforeLayer = holdAtLayers ? enterLayer : undefined;
      this.#taskList = new TaskList({ role: "run", caller: origin, args, parallel, beforeLayer, onEnd });
      this.#taskList.follow(plan);
    }
  }

  /** For the end of a turn. While the program can still be given anything, it may yet handle a rejection. */
  failIfUnhandled(): void {
    const rejection = this.#ending?.kind === "error" ? undefined : firstUnhandled();
    if (!rejection || hasOpen("call")) return;
    // Once it has returned, timers and questions are waited for only on a capability's behalf.
    const waits = !this.#ending || this.#capabilitiesUnderWay > 0;
    if (waits && (hasTimers() || hasOpen("question"))) return;
    this.#end(failure(rejection.reason, rejection.step ?? undefined));
  }

  holdAtNextLayer(): void {
    this.#mustHoldOnce = true;
  }

  revise(plan: WirePlan): void {
    if (plan.kind === "steps") this.#taskList?.follow(plan);
  }

  /** Answers a request by running a capability. Its value is JSON, as if it had been run on its own. */
  load(id: string, plan: WirePlan, args: unknown): void {
    const answered = takeRequest(id);
    if (!answered) return;
    const { step, permissionSet } = answered.origin;
    const origin: Origin = { step, within: id, permissionSet, node: null };
    this.#capabilitiesUnderWay += 1;
    const onEnd = (ending: Ending): void => {
      this.#capabilitiesUnderWay -= 1;
      post("progress", `{"kind":"capability_ended","id":"${id}","outcome":${outcomeJson(ending)}}`);
      if (ending.kind === "value") answered.resolve(parseExactly(ending.json));
      else answered.reject(noteThrow(ending.thrown, answered.trace));
    };
    if (plan.kind === "program") {
      void runProgram(plan, { observer: silentObserver(plan), origin, args }, onEnd);
    } else {
      const { parallel } = this.#start;
      new TaskList({
        role: "capability",
        caller: origin,
        args,
        parallel,
        beforeLayer: undefined,
        onEnd,
      }).follow(plan);
    }
  }

  #end(ending: Ending): void {
    this.#ending = ending;
    postOutcome(outcomeJson(ending));
  }

  #enterLayer(layer: number): void {
    if (this.#enteredLayers[layer]) return;
    this.#enteredLayers[layer] = true;
    if (!this.#start.holdAtLayers && !this.#mustHoldOnce) return;
    this.#mustHoldOnce = false;
    this.#hold(layer);
  }
}
