// Before 2026-07-28, stdio and SSE do not say which request a server's question belongs to. It may be any that was in
// flight when it came, so it is held back until all of those that remain are one run's.
import type { JsonObject } from "@reprise/util/json";
import { pause, unlessAborted } from "@reprise/util/waiting";
import type { ActiveCall } from "./active-call.ts";
import { elicit, type ElicitationReply } from "./elicitation.ts";

const CANCEL: ElicitationReply = { action: "cancel" };

/** A request that the server may still be working on. */
interface OpenRequest {
  /** Absent if no run made it, and so nobody can be asked. */
  readonly active: ActiveCall | undefined;
  readonly ended: Promise<void>;
  state: "waiting" | "answered" | "given_up";
}

/** Routes the questions of one session. */
export class QuestionRouter {
  readonly #server: string;
  readonly #timeoutMs: number;
  readonly #requests = new Set<OpenRequest>();
  #openQuestions = 0;
  #shownQuestions = 0;

  constructor(server: string, timeoutMs: number) {
    this.#server = server;
    this.#timeoutMs = timeoutMs;
  }

  /** Gives a function to call when the request ends. One that was given up may still ask, for another time-out. */
  track(active?: ActiveCall): (isAnswered: boolean) => void {
    const ended = Promise.withResolvers<void>();
    const request: OpenRequest = { active, ended: ended.promise, state: "waiting" };
    this.#requests.add(request);
    return (isAnswered) => {
      request.state = isAnswered ? "answered" : "given_up";
      if (isAnswered) this.#requests.delete(request);
      else setTimeout(() => this.#requests.delete(request), this.#timeoutMs).unref();
      ended.resolve();
    };
  }

  /** `withdrawn` fires if the server stops waiting for the answer. */
  async ask(params: JsonObject, withdrawn: AbortSignal): Promise<ElicitationReply> {
    const requests = [...this.#requests].reverse();
    const calls = requests.flatMap(({ active }) => active ?? []);
    this.#openQuestions += 1;
    for (const { timeout } of calls) timeout.pause();
    try {
      const candidates = await unlessAborted(this.#callsOfOneRun(requests), withdrawn);
      return candidates ? await this.#show(params, candidates) : CANCEL;
    } finally {
      for (const { timeout } of calls) timeout.resume();
      this.#openQuestions -= 1;
    }
  }

  async #show(params: JsonObject, candidates: readonly ActiveCall[]): Promise<ElicitationReply> {
    this.#shownQuestions += 1;
    return elicit(this.#server, params, candidates).finally(() => (this.#shownQuestions -= 1));
  }

  /** Gives nothing if the run cannot be told. */
  async #callsOfOneRun(requests: readonly OpenRequest[]): Promise<ActiveCall[] | undefined> {
    for (;;) {
      const possible = requests.filter(({ state }) => state !== "answered");
      const waiting = possible.filter(({ state }) => state === "waiting");
      const runs = new Set(possible.map(({ active }) => active?.call.run));
      if (runs.size <= 1)
        return runs.has(undefined) ? undefined : waiting.flatMap(({ active }) => active ?? []);
      // If each request has a question open and no person is being asked, none will end until one is cancelled.
      const inFlight = [...this.#requests].filter(({ state }) => state === "waiting").length;
      const isDeadlocked = this.#shownQuestions === 0 && this.#openQuestions >= inFlight;
      if (waiting.length === 0 || isDeadlocked) return undefined;
      if (!(await this.#untilOneEnds(waiting)) && this.#shownQuestions === 0) return undefined;
    }
  }

  /** Says whether one ended within a time-out. */
  async #untilOneEnds(requests: readonly OpenRequest[]): Promise<boolean> {
    const oneEnded = new AbortController();
    for (const { ended } of requests) void ended.then(() => oneEnded.abort());
    await pause(this.#timeoutMs, oneEnded.signal);
    return oneEnded.signal.aborted;
  }
}
