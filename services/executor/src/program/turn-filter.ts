import { hash } from "node:crypto";
import type { RunState } from "@reprise/run";
import type { GuestProgress, GuestRequest } from "@reprise/sandbox";
import { toNamedServer } from "../tools/content-calls.ts";
import { callId, MAIN } from "./inputs.ts";
import type { TakenTurn } from "./program.ts";

const SIGNATURE_CHARS = 22;

type Identified = Exclude<GuestRequest, { kind: "read_ahead" | "clear_timer" }>;

export type NewRequest = (Identified & { readonly signature: string }) | Exclude<GuestRequest, Identified>;

/** The part of a turn that the journal does not hold yet. Its ids are the journal's. */
export interface NewActivity {
  readonly requests: readonly NewRequest[];
  readonly logs: readonly string[];
  readonly progress: readonly GuestProgress[];
}

/** The program did something other than what the journal says that it did. */
export class DivergenceError extends Error {
  override readonly name = "DivergenceError";
  readonly call: string | undefined;

  constructor(message: string, call?: string) {
    super(message);
    this.call = call;
  }
}

function substanceOf(request: Identified): unknown[] {
  switch (request.kind) {
    case "call":
      return request.raw ? [request.path, request.args, "raw"] : [request.path, request.args];
    case "capability":
      return [request.name, request.args];
    case "question":
      return [request.audience, request.question];
    case "timer":
      return [request.delayMs];
    case "undo":
      return [request.tool, request.args];
  }
}

function signatureOf(request: Identified): string {
  return hash("sha256", JSON.stringify([request.kind, substanceOf(request)]), "base64url").slice(
    0,
    SIGNATURE_CHARS,
  );
}

/** Follows a program from its start, checks what it repeats against the journal, and passes on only what is new. */
export class TurnFilter {
  readonly #requested = new Set<string>();
  #logLines = 0;
  #taskEntries = 0;

  newActivityOf({ instanceId, turn }: TakenTurn, state: RunState): NewActivity {
    return {
      requests: turn.requests.flatMap((request) => this.#filterRequest(instanceId, request, state)),
      logs: turn.logs.filter((line) => this.#isNewLine(line, state)),
      progress:
        instanceId === MAIN ? turn.progress.filter((progress) => this.#isNewProgress(progress, state)) : [],
    };
  }

  /** For when every journalled input has been given: by then the program must have done all that is recorded. */
  assertCaughtUp(state: RunState): void {
    if (this.#requested.size < state.signatures.size) {
      const missing = state.signatures.findKey((_signature, id) => !this.#requested.has(id));
      throw new DivergenceError(
        `The journal holds request ${missing}, which the program did not make.`,
        missing,
      );
    }
    if (this.#logLines < state.logs.size) {
      throw new DivergenceError(
        `The journal holds log line ${this.#logLines + 1}, which the program did not print.`,
      );
    }
  }

  #filterRequest(instanceId: string, request: GuestRequest, state: RunState): NewRequest[] {
    if (request.kind === "read_ahead") return [toNamedServer(request)];
    const id = callId(instanceId, request.id);
    if (request.kind === "clear_timer") return [{ ...request, id }];

    const signature = signatureOf(request);
    const recorded = state.signatures.get(id);
    this.#requested.add(id);
    if (recorded === signature) return [];
    if (recorded !== undefined) {
      throw new DivergenceError(
        `Request ${id}, a ${request.kind}, is not the one that the journal holds.`,
        id,
      );
    }
    const wanted = request.kind === "call" ? toNamedServer(request) : request;
    return [{ ...wanted, id, signature, within: request.within && callId(instanceId, request.within) }];
  }

  #isNewLine(line: string, state: RunState): boolean {
    const recorded = state.logs.get(this.#logLines++);
    if (recorded === undefined || recorded === line) return recorded === undefined;
    throw new DivergenceError(`Log line ${this.#logLines} is not the one that the journal holds.`);
  }

  #isNewProgress(progress: GuestProgress, state: RunState): boolean {
    switch (progress.kind) {
      case "task":
        return state.plans[0]?.executable.kind === "program" && this.#taskEntries++ >= state.taskEntries;
      case "step_started":
        return !state.steps.has(progress.step);
      case "step_ended":
        return (state.steps.get(progress.step)?.kind ?? "running") === "running";
      case "capability_ended":
        return !state.capabilities.get(progress.id)?.hasEnded;
    }
  }
}
