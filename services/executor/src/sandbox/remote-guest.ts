import type { Limits } from "@reprise/contracts";
import { encodeInput } from "./input-encoding.ts";
import { type Guest, type GuestInput, SandboxLostError, type Turn } from "./protocol.ts";
import { ReportReader, turnPassing } from "./report-reader.ts";
import type { Occupant, SandboxProcess } from "./sandbox-process.ts";

/** Decides which process a run goes to. A run is known by its tenant and seed, which a resume keeps. */
export interface Placement {
  processFor(runKey: string): SandboxProcess;
  suspect(runKey: string): void;
}

interface Seat {
  readonly runKey: string;
  readonly process: SandboxProcess;
  readonly guest: number;
}

const INPUTS_WHILE_HELD = new Set<GuestInput["kind"]>(["proceed", "hold", "state", "revise"]);

/** The executor's end of one guest. It takes a place in a process with its first input. */
export class RemoteGuest implements Guest, Occupant {
  readonly #tenant: string;
  readonly #limits: Limits;
  readonly #placement: Placement;
  readonly #reader: ReportReader;
  #seat: Seat | undefined;
  #turn: PromiseWithResolvers<Turn> | undefined;
  #isHeld = false;
  /** Why it takes no more input. */
  #end: Error | undefined;

  constructor(tenant: string, limits: Limits, placement: Placement) {
    this.#tenant = tenant;
    this.#limits = limits;
    this.#placement = placement;
    this.#reader = new ReportReader(limits);
  }

  get isInTurn(): boolean {
    return this.#turn !== undefined;
  }

  async step(input: GuestInput): Promise<Turn> {
    if (this.#end) throw this.#end;
    if (this.#turn) throw new Error("A guest takes one input at a time.");
    if (this.#isHeld && !INPUTS_WHILE_HELD.has(input.kind)) {
      throw new Error(`A guest that is held cannot take "${input.kind}".`);
    }
    const encoded = encodeInput(input, this.#limits);
    if ("passed" in encoded) {
      this.close();
      return turnPassing(encoded.passed, this.#limits);
    }
    this.#seat ??= this.#takeSeat(input);
    this.#turn = Promise.withResolvers();
    this.#seat.process.step(this.#seat.guest, encoded.text);
    return await this.#turn.promise;
  }

  close(): void {
    this.#finish(new Error("The guest is closed."));
  }

  onReport(text: string): void {
    const turn = this.#reader.read(text);
    this.#isHeld = turn.heldAt !== undefined;
    this.#deliver(turn);
  }

  onFault(message: string): void {
    this.#finish(new SandboxLostError(`The sandbox could not run the guest: ${message}`));
  }

  onProcessEnd({ hasCrashed, reason }: { readonly hasCrashed: boolean; readonly reason: string }): void {
    if (hasCrashed && this.#turn && this.#seat) {
      // What makes V8 give up on a whole process is an allocation that it cannot satisfy.
      if (this.#seat.process.isSolitary) this.#deliver(turnPassing("memoryMb", this.#limits));
      else this.#placement.suspect(this.#seat.runKey);
    }
    this.#finish(new SandboxLostError(reason));
  }

  #takeSeat(first: GuestInput): Seat {
    const runKey = `${this.#tenant} ${first.kind === "start" ? first.seed : ""}`;
    const process = this.#placement.processFor(runKey);
    const { cpuMs, memoryMb } = this.#limits;
    return { runKey, process, guest: process.admit(this, { tenant: this.#tenant, cpuMs, memoryMb }) };
  }

  #deliver(turn: Turn): void {
    this.#turn?.resolve(turn);
    this.#turn = undefined;
    if (turn.fatal) this.close();
  }

  #finish(end: Error): void {
    if (this.#end) return;
    this.#end = end;
    this.#turn?.reject(end);
    this.#turn = undefined;
    this.#seat?.process.dismiss(this.#seat.guest);
  }
}
