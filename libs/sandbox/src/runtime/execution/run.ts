// One run: its own plan, and the capabilities that it loads.
import type { StartMessage, WirePlan } from "../../wire/messages.ts";
import { dictionary } from "../core/intrinsics.ts";
import { post, postOutcome } from "../core/turn-report.ts";
import { noteThrow } from "../errors/errors.ts";
import { firstUnhandled } from "../errors/rejections.ts";
import { hasTimers } from "../globals/timers.ts";
import { hasOpen, type RequestOrigin, takeRequest } from "../requests/requests.ts";
import { parseExactly } from "../values/exact-integers.ts";
import { serialize } from "../values/limits.ts";
import { type Completion, execute, type ExecutionContext, failure, outcomeJson } from "./execution.ts";
import { reportingObserver, silentObserver } from "./hooks.ts";
import { TaskList } from "./task-list.ts";

type ProgramPlan = Extract<WirePlan, { kind: "program" }>;

async function runProgram(
  plan: ProgramPlan,
  context: ExecutionContext,
  onEnd: (completion: Completion) => void,
): Promise<void> {
  let completion: Completion;
  try {
    completion = { kind: "value", json: serialize(await execute(plan.code, context, {})) ?? "null" };
  } catch (thrown) {
    completion = failure(thrown);
  }
  onEnd(completion);
}

export class Run {
  readonly #start: StartMessage;
  readonly #hold: (layer: number) => void;
  readonly #enteredLayers = dictionary<true>();
  #mustHoldOnce = false;
  #taskList: TaskList | undefined;
  #completion: Completion | undefined;
  #capabilitiesUnderWay = 0;

  /** `hold` blocks until the run may enter a layer. */
  constructor(start: StartMessage, hold: (layer: number) => void) {
    this.#start = start;
    this.#hold = hold;
  }

  begin(): void {
    const { plan, args, holdAtLayers, parallel } = this.#start;
    const origin: RequestOrigin = { step: null, within: null, permissionSet: null, node: null };
    const enterLayer = (layer: number): void => this.#enterLayer(layer);
    const onEnd = (completion: Completion): void => this.#end(completion);
    if (plan.kind === "program") {
      void runProgram(plan, { observer: reportingObserver(plan, enterLayer), origin, args }, onEnd);
    } else {
      const beforeLayer = holdAtLayers ? enterLayer : undefined;
      this.#taskList = new TaskList({ role: "run", caller: origin, args, parallel, beforeLayer, onEnd });
      this.#taskList.follow(plan);
    }
  }

  /** The program has its outcome, and so has every capability that it called. */
  get hasEnded(): boolean {
    return this.#completion !== undefined && this.#capabilitiesUnderWay === 0;
  }

  /** For the end of a turn. While the program can still be given anything, it may yet handle a rejection. */
  failIfUnhandled(): void {
    const rejection = this.#completion?.kind === "error" ? undefined : firstUnhandled();
    if (!rejection || hasOpen("call")) return;
    // Once it has returned, timers and questions are waited for only on a capability's behalf.
    const waits = !this.#completion || this.#capabilitiesUnderWay > 0;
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
    const origin: RequestOrigin = { step, within: id, permissionSet, node: null };
    this.#capabilitiesUnderWay += 1;
    const onEnd = (completion: Completion): void => {
      this.#capabilitiesUnderWay -= 1;
      post("progress", `{"kind":"capability_ended","id":"${id}","outcome":${outcomeJson(completion)}}`);
      if (completion.kind === "value") answered.resolve(parseExactly(completion.json));
      else answered.reject(noteThrow(completion.thrown, answered.trace));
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

  #end(completion: Completion): void {
    this.#completion = completion;
    postOutcome(outcomeJson(completion));
  }

  #enterLayer(layer: number): void {
    if (this.#enteredLayers[layer]) return;
    this.#enteredLayers[layer] = true;
    if (!this.#start.holdAtLayers && !this.#mustHoldOnce) return;
    this.#mustHoldOnce = false;
    this.#hold(layer);
  }
}
