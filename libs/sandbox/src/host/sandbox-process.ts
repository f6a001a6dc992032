import type { Logger } from "@reprise/platform/logging";
import { batchWrites } from "@reprise/util/batched-writes";
import { tryParseJson } from "@reprise/util/json";
import { z } from "zod";
import { MECHANISMS, RESOURCES } from "../confinement/confinement.ts";
import { encodeFrame, type Frame, readFrames, reportCharsMax } from "../wire/frames.ts";
import type { HostFrameKind, OpenRequest, ProcessFrameKind } from "../wire/messages.ts";
import type { Launched, Launcher } from "./launcher.ts";
import { lowerPriority } from "./priority.ts";

/** Of what a process says in its own words: on stderr, or in any frame but a report. */
const NOTICE_CHARS_MAX = 2000;
const SILENCE_CHECK_MS = 1000;
/** Counted in checks rather than in time, so that an executor that was itself frozen does not blame its child. */
const SILENT_CHECKS_MAX = 30;
/** A process may send this many frames for each that it is sent, and for each second. An honest one sends fewer. */
const FRAMES_PER_CAUSE = 10;
const CRASH_SIGNALS = new Set(["SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP"]);

const confinement = z.object({
  mechanisms: z.array(z.enum(MECHANISMS)),
  reaches: z.array(z.enum(RESOURCES)),
});

/** A guest, as its process sees it. */
export interface GuestListener {
  readonly isInTurn: boolean;
  /** It would lose work if its process ended now. */
  readonly isBusy: boolean;
  /** It counts as having left, although its context is still there. */
  readonly isSuspended: boolean;
  /** When its present turn was found to be CPU-bound, if it was. */
  readonly cpuBoundSince: number | undefined;
  onCpuBound(): void;
  /** Gives false if the report is not valid. */
  onReport(text: string): boolean;
  onFault(message: string): void;
  /** `hasCrashed` means that the process ended from within, so that a guest may be the cause. */
  onProcessEnd(end: { readonly hasCrashed: boolean; readonly reason: string }): void;
}

interface ProcessSettings {
  readonly isDedicated: boolean;
  readonly timeZone: string;
}

/**
 * The executor's end of one child process that holds isolates. It takes guests before it is started, and keeps
 * their input until the child is ready. A program may have taken the child over, so nothing that it sends is trusted.
 */
export class SandboxProcess {
  /** It serves one guest, and ends with it. */
  readonly isDedicated: boolean;
  readonly timeZone: string;
  /** As the process last told. */
  isolates = 0;
  readonly #logger: Logger;
  readonly #guests = new Map<number, GuestListener>();
  readonly #ended = Promise.withResolvers<void>();
  #launched: Launched | undefined;
  #silenceCheck: NodeJS.Timeout | undefined;
  #tenant: string | undefined;
  #unsent: Frame<HostFrameKind>[] = [];
  #readyAt: number | undefined;
  #lastGuest = 0;
  #lastLeftAt = performance.now();
  #yieldingSince: number | undefined;
  #bodyCharsMax = NOTICE_CHARS_MAX;
  #framesSent = 0;
  #framesReceived = 0;
  #silentChecks = 0;
  #stderr = "";
  #isOutOfMemory = false;
  /** Why the executor ended it, if it did. */
  #stopReason: string | undefined;
  #takesGuests = true;
  #isDemoted = false;

  constructor(logger: Logger, { isDedicated, timeZone }: ProcessSettings) {
    this.isDedicated = isDedicated;
    this.timeZone = timeZone;
    this.#logger = logger;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** That of its first guest, for good. */
  get tenant(): string | undefined {
    return this.#tenant;
  }

  get takesGuests(): boolean {
    return this.#takesGuests;
  }

  get readyAt(): number | undefined {
    return this.#readyAt;
  }

  /** When its last guest left, unless it has one now. */
  get idleSince(): number | undefined {
    return this.#guests.values().every(({ isSuspended }) => isSuspended) ? this.#lastLeftAt : undefined;
  }

  get isBusy(): boolean {
    return this.#guests.values().some(({ isBusy }) => isBusy);
  }

  get isStopping(): boolean {
    return this.#stopReason !== undefined;
  }

  get yieldingSince(): number | undefined {
    return this.#yieldingSince;
  }

  get isDemoted(): boolean {
    return this.#isDemoted;
  }

  start(launcher: Launcher): void {
    const { child } = (this.#launched = launcher.launch(this.timeZone));
    this.#silenceCheck = setInterval(() => this.#checkSilence(), SILENCE_CHECK_MS).unref();
    child.on("close", (code, signal) => this.#onClose(code, signal));
    child.on("error", (error) => this.#noteStderr(error.message));
    // A broken pipe means that the process is gone, which "close" reports.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.#noteStderr(text));
    readFrames(child.stdout, {
      bodyCharsMax: () => this.#bodyCharsMax,
      onFrame: (frame) => this.#onFrame(frame),
      onMalformed: (problem) => this.#onViolation(problem),
    });
    const { isDedicated, timeZone } = this;
    this.#logger.debug({ sandboxPid: child.pid, isDedicated, timeZone }, "Started a sandbox process");
  }

  /** Gives the number by which the process knows the guest. */
  openGuest(tenant: string, listener: GuestListener, request: OpenRequest): number {
    if ((this.#tenant ??= tenant) !== tenant) throw new Error("A sandbox process serves one tenant only.");
    const guest = ++this.#lastGuest;
    this.#guests.set(guest, listener);
    this.#bodyCharsMax = Math.max(this.#bodyCharsMax, reportCharsMax(request.memoryMb));
    this.#send({ kind: "open", guest, body: JSON.stringify(request) });
    return guest;
  }

  step(guest: number, message: string): void {
    this.#send({ kind: "step", guest, body: message });
  }

  stepAhead(guest: number, message: string): void {
    this.#send({ kind: "ahead", guest, body: message });
  }

  closeGuest(guest: number): void {
    if (!this.#guests.delete(guest)) return;
    this.onGuestLeft();
    if (this.isStopping) return;
    if (this.#readyAt === undefined) this.#unsent = this.#unsent.filter((frame) => frame.guest !== guest);
    else this.#send({ kind: "close", guest, body: "" });
  }

  /** It was closed or suspended. */
  onGuestLeft(): void {
    this.#lastLeftAt = performance.now();
    const endsWhenEmpty = this.isDedicated || this.#isDemoted || !this.#takesGuests || !this.#launched;
    if (endsWhenEmpty && this.idleSince !== undefined) void this.stop();
  }

  /** How many guests' turns have been CPU-bound since then. */
  turnsCpuBoundSince(time: number): number {
    return [...this.#guests.values()].filter(({ cpuBoundSince = Infinity }) => cpuBoundSince <= time).length;
  }

  /** From now on it leaves the CPU to every other process, and ends with its last guest. */
  demote(): void {
    const context = { sandboxPid: this.#launched?.child.pid, tenant: this.#tenant };
    this.#isDemoted = true;
    try {
      if (context.sandboxPid !== undefined) lowerPriority(context.sandboxPid);
      this.#logger.info(context, "A tenant's programs burn CPU, so they now run at low priority.");
    } catch (error) {
      this.#logger.warn({ ...context, err: error }, "A sandbox process's priority could not be lowered.");
    }
  }

  /** It keeps the guests that it has, and ends with the last. */
  refuseGuests(): void {
    this.#takesGuests = false;
  }

  /** Its place in the pool is wanted, so each of its guests leaves before its next turn. */
  yieldPlace(): void {
    this.refuseGuests();
    this.#yieldingSince ??= performance.now();
  }

  stop(reason = "The sandbox is closed."): Promise<void> {
    this.refuseGuests();
    this.#stopReason ??= reason;
    if (this.#launched) this.#launched.child.kill("SIGKILL");
    else this.#onClose(null, "SIGKILL");
    return this.ended;
  }

  #send(frame: Frame<HostFrameKind>): void {
    this.#framesSent++;
    if (this.#readyAt === undefined || !this.#launched) return void this.#unsent.push(frame);
    batchWrites(this.#launched.child.stdin);
    this.#launched.child.stdin.write(encodeFrame(frame));
  }

  #onFrame(frame: Frame): void {
    if (this.isStopping) return;
    this.#silentChecks = 0;
    if (this.#readyAt === undefined) return this.#onReady(frame);
    const causes = this.#framesSent + (performance.now() - this.#readyAt) / 1000 + 1;
    if (++this.#framesReceived > FRAMES_PER_CAUSE * causes)
      return this.#onViolation("It sends too many frames.");
    if (frame.kind !== "report" && frame.body.length > NOTICE_CHARS_MAX)
      return this.#onViolation("A frame is too long.");
    if (frame.guest === 0) this.#onNotice(frame);
    else this.#onGuestFrame(frame);
  }

  /** The one frame that can be believed, since the process has been given no program yet. */
  #onReady({ kind, body }: Frame): void {
    const { data } = confinement.safeParse(tryParseJson(body));
    if (kind !== "ready" || !data) return this.#onViolation("It did not say that it is ready.");
    const refusal = this.#launched?.onReady(data);
    if (refusal !== undefined) return void this.stop(refusal);
    this.#readyAt = performance.now();
    for (const frame of this.#unsent.splice(0)) this.#send(frame);
  }

  #onNotice({ kind, body }: Frame): void {
    switch (kind as ProcessFrameKind) {
      case "alive":
        return;
      case "census":
        if (!/^\d{1,6}$/.test(body)) return this.#onViolation("Its census is not a count.");
        this.isolates = Number(body);
        return;
      case "outgrown":
        this.#isOutOfMemory = true;
        return this.refuseGuests();
      case "retiring":
        return this.refuseGuests();
      default:
        return this.#onViolation(`It sent "${kind}" for no run.`);
    }
  }

  #onGuestFrame({ kind, guest, body }: Frame): void {
    if (guest > this.#lastGuest) return this.#onViolation("It spoke for a run that it was not given.");
    const listener = this.#guests.get(guest);
    // The frame crossed the guest's closing.
    if (!listener) return;
    if (kind === "fault") listener.onFault(body);
    else if (!listener.isInTurn) this.#onViolation("It spoke for a run that was given no input.");
    else if (kind === "burning") listener.onCpuBound();
    else if (kind !== "report") this.#onViolation(`It sent "${kind}" for a run.`);
    else if (!listener.onReport(body)) this.#onViolation("A report is not valid.");
  }

  #onViolation(problem: string): void {
    const reason = `The sandbox process broke the protocol, and was ended. ${problem}`;
    this.#logger.error({ sandboxPid: this.#launched?.child.pid, tenant: this.#tenant }, reason);
    if (this.#readyAt === undefined) this.#launched?.onFailedStart(reason, true);
    void this.stop(reason);
  }

  #noteStderr(text: string): void {
    this.#stderr = (this.#stderr + text).slice(0, NOTICE_CHARS_MAX);
    if (this.#stderr.length === NOTICE_CHARS_MAX) this.#launched?.child.stderr.destroy();
  }

  #checkSilence(): void {
    const isAwaited = this.#readyAt === undefined || this.#guests.values().some(({ isInTurn }) => isInTurn);
    this.#silentChecks = isAwaited ? this.#silentChecks + 1 : 0;
    if (this.#silentChecks < SILENT_CHECKS_MAX) return;
    this.#noteStderr("It had stopped answering.");
    this.#launched?.child.kill("SIGKILL");
  }

  #onClose(code: number | null, signal: NodeJS.Signals | null): void {
    this.refuseGuests();
    clearInterval(this.#silenceCheck);
    const wasReady = this.#readyAt !== undefined;
    // Windows has no signals: a crash is an exit code there. Node itself fails to start with 1.
    const isCrash = this.#isOutOfMemory || (signal ? CRASH_SIGNALS.has(signal) : Number(code) > 1);
    const hasCrashed = isCrash && wasReady;
    const reason = this.#stopReason ?? `The sandbox process ended (${signal ?? `exit code ${code}`}).`;
    if (!this.isStopping) {
      this.#logger.warn({ sandboxPid: this.#launched?.child.pid, hasCrashed, stderr: this.#stderr }, reason);
    }
    if (!wasReady && !this.isStopping) {
      this.#launched?.onFailedStart(this.#stderr, !isCrash && signal !== "SIGSYS" && code !== 1);
    }
    const listeners = [...this.#guests.values()];
    this.#guests.clear();
    this.#unsent = [];
    for (const listener of listeners) listener.onProcessEnd({ hasCrashed, reason });
    this.#ended.resolve();
  }
}
