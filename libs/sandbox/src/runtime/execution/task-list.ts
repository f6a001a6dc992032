import type { WirePlan, WireStep } from "../../wire/messages.ts";
import { append, dictionary, each, stringify } from "../core/intrinsics.ts";
import { post, postSafely } from "../core/turn-report.ts";
import type { RequestOrigin } from "../requests/requests.ts";
import { parseExactly } from "../values/exact-integers.ts";
import { serialize, withinLimits } from "../values/limits.ts";
import { type Completion, execute, failure, outcomeJson } from "./execution.ts";
import { type PlanObserver, reportingObserver, silentObserver } from "./hooks.ts";
import { type QueuedStep, StepQueue } from "./step-queue.ts";

type StepsPlan = Extract<WirePlan, { kind: "steps" }>;
type StepCompletion = Completion | { readonly kind: "skipped" };

interface TaskListOptions {
  /** The run's own list, or that of a capability which `caller` called. */
  readonly role: "run" | "capability";
  readonly caller: RequestOrigin;
  readonly args: unknown;
  readonly parallel: boolean;
  /** Makes the list go layer by layer. It is called before each layer, and may block. */
  readonly beforeLayer: ((layer: number) => void) | undefined;
  onEnd(completion: Completion): void;
}

const SKIPPED = { kind: "skipped" } as const;

/** Runs the steps of a task list, each as soon as it may start. */
export class TaskList {
  readonly #options: TaskListOptions;
  readonly #states = dictionary<StepCompletion | { readonly kind: "running" }>();
  /** The ids of the steps that a revision dropped after they had started, then those of the latest version. */
  #order: string[] = [];
  #observer!: PlanObserver;
  #queue!: StepQueue;
  #running = 0;
  #openLayer: number;
  #isAdvancing = false;
  #hasEnded = false;

  constructor(options: TaskListOptions) {
    this.#options = options;
    this.#openLayer = options.beforeLayer ? -1 : Infinity;
  }

  /** Starts the list, or replaces the steps that have not started. */
  follow(plan: StepsPlan): void {
    const isListed = dictionary<true>();
    const order: string[] = [];
    const waiting: QueuedStep[] = [];
    each(plan.steps, ({ id }) => (isListed[id] = true));
    each(this.#order, (id) => this.#states[id] && !isListed[id] && append(order, id));
    each(plan.steps, (step, index) => {
      append(order, step.id);
      const layer = step.task < 0 ? 0 : plan.tasks[step.task]!.layer;
      if (!this.#states[step.id]) append(waiting, { step, index, layer, blockers: 0 });
    });
    this.#order = order;
    this.#observer = this.#options.role === "run" ? reportingObserver(plan) : silentObserver(plan);
    this.#queue = new StepQueue(waiting, (id) => {
      const state = this.#states[id];
      return state ? state.kind === "running" : isListed[id] === true;
    });
    // During a hold this is called from within `advance`, which goes on with the new version.
    if (!this.#isAdvancing) this.#advance();
  }

  #advance(): void {
    if (this.#hasEnded) return;
    this.#isAdvancing = true;
    do this.#startReadySteps();
    while (this.#running === 0 && this.#openNextLayer());
    this.#isAdvancing = false;
    if (this.#running > 0) return;
    this.#hasEnded = true;
    this.#options.onEnd(this.#completion());
  }

  #startReadySteps(): void {
    while (this.#options.parallel || this.#running === 0) {
      // A step that cannot run is skipped whatever its layer, so that nobody is asked about a layer of those.
      const next = this.#queue.take(({ step, layer }) => layer <= this.#openLayer || !this.#canRun(step));
      if (!next) return;
      if (this.#canRun(next.step)) void this.#run(next.step);
      else this.#record(next.step, SKIPPED);
    }
  }

  #openNextLayer(): boolean {
    const layer = this.#queue.lowestReadyLayer();
    if (layer === undefined) return false;
    const queue = this.#queue;
    this.#options.beforeLayer?.(layer);
    // A revision during the hold may have put other steps first, so the lowest layer is then looked for again.
    this.#openLayer = this.#queue === queue ? layer : -1;
    return true;
  }

  #canRun({ dependsOn }: WireStep): boolean {
    for (let at = 0; at < dependsOn.length; at++) {
      if (this.#states[dependsOn[at]!]?.kind !== "value") return false;
    }
    return true;
  }

  async #run(step: WireStep): Promise<void> {
    const { role, caller, args } = this.#options;
    const origin: RequestOrigin = {
      step: role === "capability" ? caller.step : step.id,
      within: caller.within,
      permissionSet: narrower(caller.permissionSet, step.permissionSet),
      node: null,
    };
    const context = { observer: this.#observer, origin, args };
    const start = (code: WireStep["run"]): Promise<unknown> =>
      execute(code, context, parseExactly(this.#valuesJson(step.dependsOn)));
    this.#states[step.id] = { kind: "running" };
    this.#running += 1;
    let completion: StepCompletion = SKIPPED;
    try {
      if (step.when === null || (await start(step.when))) {
        if (role === "run") post("progress", `{"kind":"step_started","step":${stringify(step.id)}}`);
        context.observer.enter(step.task);
        completion = { kind: "value", json: serialize(await start(step.run)) ?? "null" };
      }
    } catch (thrown) {
      completion = failure(thrown, step.id);
    }
    this.#running -= 1;
    this.#record(step, completion);
    if (!this.#isAdvancing) this.#advance();
  }

  #record({ id }: WireStep, completion: StepCompletion): void {
    this.#states[id] = completion;
    this.#queue.noteEnded(id);
    if (this.#options.role === "capability") return;
    const outcome = completion.kind === "skipped" ? '{"kind":"skipped"}' : outcomeJson(completion);
    postSafely("progress", `{"kind":"step_ended","step":${stringify(id)},"outcome":${outcome}}`);
  }

  #valuesJson(ids: readonly string[]): string {
    let fields = "";
    each(ids, (id) => {
      const state = this.#states[id];
      if (state?.kind === "value") fields += `${fields === "" ? "" : ","}${stringify(id)}:${state.json}`;
    });
    return `{${fields}}`;
  }

  #completion(): Completion {
    for (let at = 0; at < this.#order.length; at++) {
      const state = this.#states[this.#order[at]!];
      if (state?.kind === "error") return state;
    }
    return { kind: "value", json: withinLimits(this.#valuesJson(this.#order)) };
  }
}

/** A capability's step never gets more than the step that called it. */
function narrower(outer: string | null, inner: string | null): string | null {
  if (outer === "minimal" || inner === "minimal") return "minimal";
  if (outer === "readonly" || inner === "readonly") return "readonly";
  return inner ?? outer;
}
