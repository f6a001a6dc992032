import { type Limits, UTC } from "@reprise/contracts";
import { type Guest, type GuestInput, SandboxLostError, type Settlement, type Turn } from "../protocol.ts";
import { encodeInput } from "./input-encoding.ts";
import { ReportReader, turnOverLimit } from "./report-reader.ts";
import type { GuestListener, SandboxProcess } from "./sandbox-process.ts";

/** Decides which process a run goes to. A run is known by its tenant and seed, which a resume keeps. */
export interface Placement {
  processFor(tenant: string, runKey: string, timeZone: string): SandboxProcess;
  suspect(runKey: string): void;
}

interface Assignment {
  readonly runKey: string;
  readonly process: SandboxProcess;
  readonly guest: number;
}

/** A result that was sent before its turn was asked for. */
interface SentAhead {
  readonly id: string;
  readonly chars: number;
  readonly turn: Promise<Turn>;
}

/** No more is sent ahead once this much is, since it waits in the sandbox process, outside any guest's limit. */
const AHEAD_CHARS_MAX = 256 * 1024;
const INPUTS_WHILE_HELD = new Set<GuestInput["kind"]>(["proceed", "hold", "state", "revise"]);

/** The executor's end of one guest. It is assigned to a process with its first input. */
export class RemoteGuest implements Guest, GuestListener {
  cpuBoundSince: number | undefined;
  isSuspended = false;
  readonly #tenant: string;
  readonly #limits: Limits;
  readonly #placement: Placement;
  readonly #reader: ReportReader;
  #assignment: Assignment | undefined;
  /** The turns that have no report yet, in order. */
  readonly #awaited: PromiseWithResolvers<Turn>[] = [];
  readonly #ahead: SentAhead[] = [];
  #isHeld = false;
  #staysUntil = 0;
  /** Why it takes no more input. */
  #end: Error | undefined;

  constructor(tenant: string, limits: Limits, placement: Placement) {
    this.#tenant = tenant;
    this.#limits = limits;
    this.#placement = placement;
    this.#reader = new ReportReader(limits);
  }

  get isInTurn(): boolean {
    return this.#awaited.length > 0;
  }

  get isBusy(): boolean {
    return this.isInTurn || performance.now() < this.#staysUntil;
  }

  /** Its process is giving up its place, or has. */
  get mustMove(): boolean {
    return this.#assignment?.process.yieldingSince !== undefined && performance.now() >= this.#staysUntil;
  }

  /** For this long it is not moved to another process. */
  stayFor(ms: number): void {
    this.#staysUntil = performance.now() + ms;
  }

  async step(input: GuestInput, upcoming: readonly Settlement[] = []): Promise<Turn> {
    this.isSuspended = false;
    const sent = this.#ahead.shift();
    if (sent && (input.kind !== "settle" || input.id !== sent.id)) {
      throw new Error(`The guest was promised the result of request ${sent.id}.`);
    }
    const turn = sent?.turn ?? this.#send(input);
    if (input.kind === "settle") this.#sendAhead(upcoming.slice(this.#ahead.length));
    return await turn;
  }

  suspend(): void {
    this.isSuspended = true;
    this.#staysUntil = 0;
    if (!this.#end) this.#assignment?.process.onGuestLeft();
  }

  close(): void {
    this.#finish(new Error("The guest is closed."));
  }

  onReport(text: string): boolean {
    const turn = this.#reader.read(text);
    this.#isHeld = turn.heldAt !== undefined;
    // The process has dropped whatever was sent ahead of this turn's end.
    if (this.#isHeld) this.#ahead.length -= this.#awaited.splice(1).length;
    this.#deliver(turn);
    return !this.#reader.hasReadInvalid;
  }

  onCpuBound(): void {
    this.cpuBoundSince = performance.now();
  }

  onFault(message: string): void {
    this.#finish(new SandboxLostError(`The sandbox could not run the guest: ${message}`));
  }

  onProcessEnd({ hasCrashed, reason }: { readonly hasCrashed: boolean; readonly reason: string }): void {
    if (hasCrashed && this.isInTurn && this.#assignment) {
      // What makes V8 give up on a whole process is an allocation that it cannot satisfy.
      if (this.#assignment.process.isDedicated) this.#deliver(turnOverLimit("memoryMb", this.#limits));
      else this.#placement.suspect(this.#assignment.runKey);
    }
    this.#finish(new SandboxLostError(reason));
  }

  #send(input: GuestInput): Promise<Turn> | Turn {
    if (this.#end) throw this.#end;
    if (this.isInTurn) throw new Error("A guest takes one input at a time.");
    if (this.#isHeld && !INPUTS_WHILE_HELD.has(input.kind)) {
      throw new Error(`A guest that is held cannot take "${input.kind}".`);
    }
    const encoded = encodeInput(input, this.#limits);
    if ("passed" in encoded) {
      this.close();
      return turnOverLimit(encoded.passed, this.#limits);
    }
    this.#assignment ??= this.#assign(input);
    this.#assignment.process.step(this.#assignment.guest, encoded.text);
    return this.#nextReport();
  }

  /** Saves each result a round trip to the process, which is most of what a short turn costs. */
  #sendAhead(results: readonly Settlement[]): void {
    if (this.#end || this.#isHeld || !this.#assignment) return;
    let chars = this.#ahead.reduce((sum, sent) => sum + sent.chars, 0);
    for (const result of results) {
      const encoded = chars < AHEAD_CHARS_MAX && encodeInput(result, this.#limits);
      if (!encoded || "passed" in encoded) return;
      this.#assignment.process.stepAhead(this.#assignment.guest, encoded.text);
      const turn = this.#nextReport();
      // Its failure is for whoever asks for it, if anyone does.
      turn.catch(() => {});
      this.#ahead.push({ id: result.id, chars: encoded.text.length, turn });
      chars += encoded.text.length;
    }
  }

  #nextReport(): Promise<Turn> {
    const turn = Promise.withResolvers<Turn>();
    this.#awaited.push(turn);
    return turn.promise;
  }

  #assign(first: GuestInput): Assignment {
    const runKey = `${this.#tenant} ${first.kind === "start" ? first.seed : ""}`;
    const process = this.#placement.processFor(
      this.#tenant,
      runKey,
      first.kind === "start" ? first.timeZone : UTC,
    );
    const { cpuMs, memoryMb } = this.#limits;
    return { runKey, process, guest: process.openGuest(this.#tenant, this, { cpuMs, memoryMb }) };
  }

  #deliver(turn: Turn): void {
    this.cpuBoundSince = undefined;
    this.#awaited.shift()?.resolve(turn);
    if (turn.fatal) this.close();
  }

  #finish(end: Error): void {
    if (this.#end) return;
    this.#end = end;
    for (const turn of this.#awaited.splice(0)) turn.reject(end);
    this.#assignment?.process.closeGuest(this.#assignment.guest);
  }
}
