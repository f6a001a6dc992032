import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Logger } from "@reprise/platform/logging";
import { builtFile } from "@reprise/util/package-files";
import { encodeFrame, type Frame, readFrames } from "../wire/frames.ts";
import type { HostFrameKind, OpenRequest, ProcessFrameKind } from "../wire/messages.ts";
import { lowerPriority } from "./priority.ts";

const LOCALE = "en_US.UTF-8";
const STDERR_CHARS_KEPT = 2000;
const SILENCE_CHECK_MS = 1000;
/** Counted in checks rather than in time, so that an executor that was itself frozen does not blame its child. */
const SILENT_CHECKS_MAX = 30;
const CRASH_SIGNALS = new Set(["SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP"]);

/** A guest, as its process sees it. */
export interface GuestListener {
  readonly tenant: string;
  readonly isInTurn: boolean;
  /** When its present turn was found to be CPU-bound, if it was. */
  readonly cpuBoundSince: number | undefined;
  onCpuBound(): void;
  onReport(text: string): void;
  onFault(message: string): void;
  /** `hasCrashed` means that the process ended from within, so that a guest may be the cause. */
  onProcessEnd(end: { readonly hasCrashed: boolean; readonly reason: string }): void;
}

interface ProcessSettings {
  readonly isDedicated: boolean;
  /** V8 takes local time from its process, so all the guests of one share a zone. */
  readonly timeZone: string;
  /** The memory limit of the isolate that it makes ahead of time. */
  readonly usualMemoryMb: number;
}

/** The executor's end of one child process that holds isolates. */
export class SandboxProcess {
  /** It serves one guest, and ends with it. */
  readonly isDedicated: boolean;
  readonly timeZone: string;
  readonly ended: Promise<void>;
  /** As the process last told. */
  isolates = 0;
  readonly #logger: Logger;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #guests = new Map<number, GuestListener>();
  readonly #silenceCheck = setInterval(() => this.#checkSilence(), SILENCE_CHECK_MS).unref();
  #lastGuest = 0;
  #lastLeftAt = performance.now();
  #silentChecks = 0;
  #stderr = "";
  #isOutOfMemory = false;
  #isStopping = false;
  #takesGuests = true;
  #isDemoted = false;

  constructor(logger: Logger, { isDedicated, timeZone, usualMemoryMb }: ProcessSettings) {
    this.isDedicated = isDedicated;
    this.timeZone = timeZone;
    this.#logger = logger;
    const command = ["--no-node-snapshot", builtFile("sandbox.js"), String(usualMemoryMb)];
    // It inherits nothing else.
    const env = { TZ: timeZone, LC_ALL: LOCALE };
    this.#child = spawn(process.execPath, command, { env, windowsHide: true });
    this.ended = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => resolve(this.#onClose(code, signal)));
    });
    this.#child.on("error", (error) => this.#noteStderr(error.message));
    // A broken pipe means that the process is gone, which "close" reports.
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.setEncoding("utf8").on("data", (text: string) => this.#noteStderr(text));
    readFrames<ProcessFrameKind>(this.#child.stdout, (frame) => this.#onFrame(frame));
    logger.debug(
      { sandboxPid: this.#child.pid, isDedicated, timeZone, usualMemoryMb },
      "Started a sandbox process",
    );
  }

  get takesGuests(): boolean {
    return this.#takesGuests;
  }

  /** When its last guest left, unless it has one now. */
  get idleSince(): number | undefined {
    return this.#guests.size === 0 ? this.#lastLeftAt : undefined;
  }

  /** Gives the number by which the process knows the guest. */
  openGuest(listener: GuestListener, request: OpenRequest): number {
    const guest = ++this.#lastGuest;
    this.#guests.set(guest, listener);
    this.#batchWrites();
    this.#send({ kind: "open", guest, body: JSON.stringify(request) });
    return guest;
  }

  step(guest: number, message: string): void {
    this.#send({ kind: "step", guest, body: message });
  }

  stepAhead(guest: number, message: string): void {
    this.#batchWrites();
    this.#send({ kind: "ahead", guest, body: message });
  }

  closeGuest(guest: number): void {
    if (!this.#guests.delete(guest)) return;
    this.#lastLeftAt = performance.now();
    if (this.isDedicated || (this.#isDemoted && this.#guests.size === 0)) void this.stop();
    else this.#send({ kind: "close", guest, body: "" });
  }

  /** The tenant of each guest whose turn has been CPU-bound since then. */
  cpuBoundSince(time: number): string[] {
    const cpuBound = this.#guests.values().filter(({ cpuBoundSince = Infinity }) => cpuBoundSince <= time);
    return cpuBound.map(({ tenant }) => tenant).toArray();
  }

  /** From now on it yields the CPU to every other process, and ends with its last guest. */
  demote(tenant: string): void {
    const sandboxPid = this.#child.pid;
    this.#isDemoted = true;
    try {
      if (sandboxPid !== undefined) lowerPriority(sandboxPid);
      this.#logger.info(
        { sandboxPid, tenant },
        "A tenant's programs burn CPU, so they now run at low priority.",
      );
    } catch (error) {
      this.#logger.warn({ sandboxPid, err: error }, "A sandbox process's priority could not be lowered.");
    }
  }

  stop(): Promise<void> {
    this.#takesGuests = false;
    this.#isStopping = true;
    this.#child.kill("SIGKILL");
    return this.ended;
  }

  /** More follows in this tick, and all of it should wake the process once. */
  #batchWrites(): void {
    this.#child.stdin.cork();
    process.nextTick(() => this.#child.stdin.uncork());
  }

  #send(frame: Frame<HostFrameKind>): void {
    this.#child.stdin.write(encodeFrame(frame));
  }

  #onFrame({ kind, guest, body }: Frame<ProcessFrameKind>): void {
    this.#silentChecks = 0;
    if (kind === "report") this.#guests.get(guest)?.onReport(body);
    else if (kind === "fault") this.#guests.get(guest)?.onFault(body);
    else if (kind === "burning") this.#guests.get(guest)?.onCpuBound();
    else if (kind === "census") this.isolates = Number(body);
    else if (kind !== "alive") {
      this.#takesGuests = false;
      this.#isOutOfMemory ||= kind === "outgrown";
    }
  }

  #noteStderr(text: string): void {
    this.#stderr = (this.#stderr + text).slice(0, STDERR_CHARS_KEPT);
  }

  #checkSilence(): void {
    const isAwaited = this.#guests.values().some((listener) => listener.isInTurn);
    this.#silentChecks = isAwaited ? this.#silentChecks + 1 : 0;
    if (this.#silentChecks < SILENT_CHECKS_MAX) return;
    this.#noteStderr("It had stopped answering.");
    this.#child.kill("SIGKILL");
  }

  #onClose(code: number | null, signal: NodeJS.Signals | null): void {
    this.#takesGuests = false;
    clearInterval(this.#silenceCheck);
    // Windows has no signals: a crash is an exit code there. Node itself fails to start with 1.
    const hasCrashed = this.#isOutOfMemory || (signal ? CRASH_SIGNALS.has(signal) : Number(code) > 1);
    const reason = this.#isStopping
      ? "The sandbox is closed."
      : `The sandbox process ended (${signal ?? `exit code ${code}`}).`;
    if (!this.#isStopping) {
      this.#logger.warn({ sandboxPid: this.#child.pid, hasCrashed, stderr: this.#stderr }, reason);
    }
    const listeners = [...this.#guests.values()];
    this.#guests.clear();
    for (const listener of listeners) listener.onProcessEnd({ hasCrashed, reason });
  }
}
