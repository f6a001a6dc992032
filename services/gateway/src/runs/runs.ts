import type { Messenger } from "@reprise/bus";
import { type Config, defaultTimeZone } from "@reprise/config";
import {
  type Answer,
  type CheckedPlan,
  type Command,
  type Diagnostic,
  executorQueries,
  type ForkRequest,
  handOffs,
  noSuchRun,
  type Plan,
  type planRequest,
  type Principal,
  type Program,
  ProgramRefusedError,
  QuotaError,
  RefusedError,
  type RunView,
  type Submission,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Journal, Journals } from "@reprise/journal";
import type { Compiler } from "@reprise/platform/compiling";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import type { Tracer } from "@reprise/platform/telemetry";
import { decideAnswer, decideCommand, type Decided, type RunState, statusOf, viewOf } from "@reprise/run";
import { canonicalJson } from "@reprise/util/json";
import { giveWayIfLarge } from "@reprise/util/slicing";
import type { z } from "zod";
import { maySteer } from "../access/permissions.ts";
import type { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { flagChangedTools } from "./changed-tools.ts";
import { modelTimeoutOf } from "./checkpoint-model.ts";
import { checkContinues, continuedBy } from "./continuing.ts";
import { checkEditedArguments } from "./edited-arguments.ts";
import { refOf } from "./find-journal.ts";
import { resultLinks } from "./result-links.ts";
import { resultShapes } from "./result-shapes.ts";
import type { RecentJournals } from "./recent-journals.ts";
import type { RecentPlans } from "./recent-plans.ts";
import type { RecentSearches } from "./recent-searches.ts";
import { checkIsSameRequest } from "./same-request.ts";
import {
  checkSourceSize,
  checkValueSize,
  DEFAULT_OPTIONS,
  type ParsedRunRequest,
  runIdFor,
  submissionOf,
} from "./submission.ts";

/** How long a hand-off may take to show in the journal. It covers taking over from an executor that died. */
const HAND_OFF_WAIT_MS = 30_000;
/** An abort usually ends its run at once, and its reply should say so. */
const ABORT_GRACE_MS = 1000;
/** While the caller waits anyway, an executor has this long to open the journal, in one append with the plan. */
const OPENING_MS = 500;
const STARTING_WAIT_MS = 10_000;
const SLOW_SCHEMA_PAUSE_MS = 15_000;

interface Wait {
  readonly waitMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly until?: "idle" | "ended" | undefined;
  /** A decision that must have been closed too. */
  readonly past?: string | undefined;
}

interface KeyedWait extends Wait {
  readonly idempotencyKey?: string | undefined;
}

/** The same for a request that its caller sends again with the same key, and random without a key. */
function actionId(by: Principal, run: string, request: object, key: string | undefined): string {
  return runIdFor(by.tenant, key && canonicalJson([by.id, key, run, request]));
}

/** What decides the hand-off that starts a run. */
interface Route {
  readonly plan: Plan | undefined;
  readonly hasKey: boolean;
}

type Deadline = Omit<Wait, "waitMs"> & { readonly endsAt: number; readonly isWaiting: boolean };

/** A wait counts from the request's arrival, so the time that a hand-off takes is part of it. */
function deadlineOf({ waitMs = 0, ...rest }: Wait): Deadline {
  return { ...rest, endsAt: Date.now() + waitMs, isWaiting: waitMs > 0 };
}

const hasEnded = (state: RunState): boolean => state.endedAt !== undefined;

/** Whether it changes anything. Throws if it was refused. */
function hasEffect(decided: Decided): boolean {
  if (decided.kind === "refused") throw new RefusedError(decided.refusal.code, decided.refusal.message);
  return decided.events.length > 0;
}

interface Dependencies extends Pick<Config, "limits" | "timeZone" | "models"> {
  readonly messenger: Messenger;
  readonly control: Control;
  readonly tracer: Tracer;
  readonly compiler: Compiler;
  readonly journals: Journals;
  readonly recent: RecentJournals;
  readonly plans: RecentPlans;
  readonly searches: RecentSearches;
  readonly quotas: QuotaEnforcer;
}

/** Starts, reads and steers runs. Whatever it changes, it changes by a hand-off, and then reads from the journal. */
export class Runs {
  readonly #budget = new MainThreadBudget();

  constructor(private readonly deps: Dependencies) {}

  async submit(
    by: Principal,
    request: ParsedRunRequest,
    { idempotencyKey, ...wait }: KeyedWait,
  ): Promise<RunView> {
    const deadline = deadlineOf(wait);
    const run = runIdFor(by.tenant, idempotencyKey);
    await giveWayIfLarge(request);
    const submission = submissionOf(request, {
      run,
      by,
      at: Date.now(),
      limits: this.deps.limits,
      timeZone: defaultTimeZone(this.deps),
      modelTimeoutMs: modelTimeoutOf(request.options ?? DEFAULT_OPTIONS, this.deps.models),
    });
    // The bus remembers a duplicate for minutes, the journal for good.
    const earlier = idempotencyKey === undefined ? undefined : await this.deps.journals.load(submission);
    if (!earlier) await checkContinues(this.deps.journals, submission);
    const traceparent = this.deps.tracer.current();
    const { plan, keep } = await this.deps.plans.lookUp(submission);
    const route = { plan, hasKey: idempotencyKey !== undefined };
    const led = this.deps.searches.leadingTo(by, submission.source);
    const searchedFor = submission.intent || submission.exposedTool ? undefined : led.searchedFor;
    const start = (): Promise<Journal> =>
      this.#start({ ...submission, traceparent, ...led, searchedFor }, route, deadline);
    const journal = earlier ?? (await this.deps.quotas.admitRun(submission, start));
    await checkIsSameRequest(this.deps.control, journal.state.submission, submission);
    const [planned] = journal.state.plans;
    if (planned && !earlier) keep?.(planned);
    const view = await this.#viewAfter(journal, deadline);
    if (!earlier && view.endedAt !== undefined) this.deps.searches.noteEnd(by, run);
    return view;
  }

  async view({ tenant }: Principal, run: string, wait: Wait): Promise<RunView> {
    const view = await this.#viewAfter(await this.deps.recent.find(tenant, run), deadlineOf(wait));
    return { ...view, ...(await continuedBy(this.deps.journals, tenant, view)) };
  }

  async decide(by: Principal, run: string, decision: string, answer: Answer, wait: Wait): Promise<RunView> {
    const deadline = deadlineOf(wait);
    const journal = await this.#findToSteer(by, run);
    const offer = answer.preview
      ? await this.deps.journals.offers.find(journal.ref, answer.preview)
      : undefined;
    const request = { decision, answer, by, offer };
    // Answering is free of the request rate, and a program's schema can make each check take its whole time-out.
    const isChecked =
      ["answer", "resolve"].includes(answer.action) && journal.state.openDecisions.get(decision)?.schema;
    if (isChecked) this.#checkBudget(by.tenant);
    if (hasEffect(this.#budget.spend(by.tenant, () => decideAnswer(journal.state, request, Date.now())))) {
      checkValueSize(answer, journal.state.submission.limits, "The answer is");
      await this.#checkEdit(journal, decision, answer);
      await this.deps.messenger.handOff(handOffs.hilDecision, { ...journal.ref, ...request });
      await this.#awaitApplied(journal, (state) => !state.openDecisions.has(decision), "answer", wait);
      // Another answer may have come first.
      hasEffect(decideAnswer(journal.state, request, Date.now()));
    }
    return this.#viewAfter(journal, deadline);
  }

  async command(
    by: Principal,
    run: string,
    command: Command,
    { idempotencyKey, ...wait }: KeyedWait,
  ): Promise<RunView> {
    const deadline = deadlineOf(wait);
    const journal = await this.#findToSteer(by, run);
    const request = { id: actionId(by, run, command, idempotencyKey), command, by };
    // Until a run has a plan, only the executor can tell whether a command will fit it.
    const isUnplanned = journal.state.plans.length === 0 && !hasEnded(journal.state);
    if (isUnplanned || hasEffect(decideCommand(journal.state, request, Date.now()))) {
      checkValueSize(command, journal.state.submission.limits, "The command is");
      const searches = this.deps.searches.leadingToTasksOf(by, command);
      await this.deps.messenger.handOff(handOffs.runCommand, { ...journal.ref, ...request, searches });
      await this.#awaitApplied(
        journal,
        (state) => state.commands.has(request.id) || hasEnded(state),
        "command",
        wait,
      );
      hasEffect(decideCommand(journal.state, request, Date.now()));
    }
    const graceEndsAt = command.type === "abort" ? Date.now() + ABORT_GRACE_MS : 0;
    return this.#viewAfter(journal, { ...deadline, endsAt: Math.max(deadline.endsAt, graceEndsAt) });
  }

  async fork(
    by: Principal,
    run: string,
    asked: ForkRequest,
    { idempotencyKey, ...wait }: KeyedWait,
  ): Promise<RunView> {
    const { decision, ...answer } = asked;
    const deadline = deadlineOf(wait);
    checkValueSize(answer, this.deps.limits, "The answer is");
    await this.#checkEdit(await this.#findToSteer(by, run), decision, answer);
    const as = actionId(by, run, asked, idempotencyKey);
    const earlier = await this.deps.journals.load({ tenant: by.tenant, run: as });
    if (earlier) return this.#viewAfter(earlier, deadline);
    const request = { ...refOf(by.tenant, run), decision, answer, by, as };
    const forked = await this.deps.quotas.admitRun({ tenant: by.tenant, run: request.as }, () =>
      this.deps.messenger.ask(executorQueries.fork, request, { retryForMs: STARTING_WAIT_MS }),
    );
    return this.#viewAfter(await this.deps.recent.find(by.tenant, forked.run), deadline);
  }

  async plan({ tenant }: Principal, request: z.output<typeof planRequest>): Promise<CheckedPlan> {
    const { compiler, limits } = this.deps;
    const { code = "", tasks, options = DEFAULT_OPTIONS } = request;
    const program: Program = tasks ? { kind: "tasks", tasks } : { kind: "code", code };
    checkSourceSize(program, limits);
    const compiled = await compiler.compile({ tenant, limits, options }, program);
    if (compiled.kind === "refused") throw new ProgramRefusedError(compiled.error);
    const { plan } = compiled;
    const diagnostics = await compiler.check({ tenant, limits }, program);
    return { logical: plan.logical, physical: plan.physical, fusionRate: plan.fusionRate, diagnostics };
  }

  #checkBudget(tenant: string): void {
    if (!this.#budget.isExhausted(tenant, performance.now())) return;
    const message = "The tenant's answers have taken too long to check against their schemas.";
    throw new QuotaError(message, SLOW_SCHEMA_PAUSE_MS);
  }

  async #checkEdit({ ref: { tenant }, state }: Journal, id: string, { args }: Answer): Promise<void> {
    const calls = state.decisions.get(id)?.decision.calls;
    if (!args || !calls) return;
    const catalogue = await this.deps.control.catalogue.current(tenant);
    for (const [index, call] of calls.entries()) {
      this.#checkBudget(tenant);
      this.#budget.spend(tenant, () => checkEditedArguments(call, args[index], catalogue));
    }
  }

  async #findToSteer(by: Principal, run: string): Promise<Journal> {
    const journal = await this.deps.recent.find(by.tenant, run);
    if (!maySteer(by, journal.state.submission)) throw noSuchRun(run);
    return journal;
  }

  #handOff(submission: Submission, { plan, hasKey }: Route): Promise<{ duplicate: boolean }> {
    const { tenant, run } = submission;
    const { messenger } = this.deps;
    // All requests with one key must meet on one topic.
    if (hasKey) return messenger.handOff(handOffs.codeSubmitted, { tenant, submission }, { dedupeId: run });
    // Without a key no other request can name this run, and nobody hears of it until its journal is stored.
    const relay = { dedupeId: run, isRelay: true };
    return plan
      ? messenger.handOff(handOffs.dagOptimized, { tenant, submission, plan }, relay)
      : messenger.handOff(handOffs.codeSubmitted, { tenant, submission }, { ...relay, isBrief: true });
  }

  /** The hand-off settles which of several requests with one key is the run, so only its sender opens the journal. */
  async #start(submission: Submission, route: Route, { endsAt, signal }: Deadline): Promise<Journal> {
    const { tenant, run } = submission;
    const { duplicate } = await this.#handOff(submission, route);
    if (!duplicate) {
      const timeoutMs = Math.min(endsAt - Date.now(), OPENING_MS);
      const hasStopped = (state: RunState): boolean => statusOf(state) !== "running";
      const opened = await this.deps.journals.watch({ tenant, run }, hasStopped, { timeoutMs, signal });
      return opened ?? this.deps.journals.open(submission);
    }
    const journal = await this.deps.journals.waitFor({ tenant, run }, () => true, {
      timeoutMs: HAND_OFF_WAIT_MS,
      signal,
    });
    if (journal) return journal;
    throw new RefusedError(
      "unavailable",
      `Run ${run} is queued and cannot be read yet. Send the request again.`,
    );
  }

  async #awaitApplied(
    journal: Journal,
    isShown: (state: RunState) => boolean,
    what: string,
    { signal }: Wait,
  ): Promise<void> {
    await this.deps.journals.waitFor(journal, isShown, { timeoutMs: HAND_OFF_WAIT_MS, signal });
    if (isShown(journal.state)) return;
    throw new RefusedError(
      "unavailable",
      `The ${what} is stored, and takes effect once an executor is running.`,
    );
  }

  async #viewAfter(journal: Journal, { endsAt, isWaiting, signal, until, past }: Deadline): Promise<RunView> {
    const isIdle = (state: RunState): boolean =>
      statusOf(state) === "waiting" && (past === undefined || !state.openDecisions.has(past));
    const isDone = (state: RunState): boolean => hasEnded(state) || (until !== "ended" && isIdle(state));
    await this.deps.journals.waitFor(journal, isDone, { timeoutMs: endsAt - Date.now(), signal });
    const view = viewOf(journal.state);
    await giveWayIfLarge(view);
    const links = resultLinks(journal.state, view);
    if (links) return { ...view, links };
    if (view.pending.length === 0 && view.status !== "failed") return view;
    const catalogue = await this.deps.control.catalogue.current(journal.ref.tenant);
    if (view.status === "failed") {
      const diagnostics = isWaiting ? await this.#hintsFor(journal.state) : undefined;
      return { ...view, shapes: resultShapes(journal.state, catalogue), diagnostics };
    }
    return { ...view, pending: view.pending.map((decision) => flagChangedTools(decision, catalogue)) };
  }

  /** A run that was refused before it had a plan says all in its error. */
  async #hintsFor({ submission, plans }: RunState): Promise<Diagnostic[] | undefined> {
    const { check, source } = submission;
    if (!check || plans.length === 0) return undefined;
    if (source.kind !== "code" && source.kind !== "tasks") return undefined;
    const hints = await this.deps.compiler.check(submission, source);
    return hints.length > 0 ? hints : undefined;
  }
}
