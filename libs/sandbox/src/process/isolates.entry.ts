// What a sandbox process runs: a `SandboxModule`. It takes commands on stdin, answers on stdout, and ends when stdin does.
import { batchWrites } from "@reprise/util/batched-writes";
import { encodeFrame, type Frame, readFrames } from "../wire/frames.ts";
import type { OpenRequest, ProcessFrameKind } from "../wire/messages.ts";
import { GuestRunner } from "./guest-runner.ts";
import { IsolatePool } from "./isolate-pool.ts";
import { countIsolates } from "./pooled-isolate.ts";
import { residentMb } from "./resident-memory.ts";
import { Watchdog } from "./watchdog.ts";

// An isolate's limit misses what V8 and ICU allocate beside its heap, so the process has a generous one too.
const PROCESS_BASE_MB = 768;
const PROCESS_MB_PER_GUEST_MB = 4;
/** Long enough for short runs to finish where they are. The others are resumed in the next process. */
const RETIREMENT_MS = 2000;
const ISOLATE_COUNT_EVERY_MS = 1000;

const runners = new Map<number, GuestRunner>();
const pool = new IsolatePool();
const watchdog = new Watchdog({ onTick: checkMemory, onHeartbeat: () => notify("alive") });

function notify(kind: ProcessFrameKind, guest = 0, body = ""): void {
  // Each isolate's turn ends in a callback of its own.
  if (runners.size > 1) batchWrites(process.stdout, setImmediate);
  process.stdout.write(encodeFrame({ kind, guest, body }));
}

/** An orderly exit would wait for every isolate's thread, and one may be in an endless loop. */
function endNow(): void {
  process.kill(process.pid, "SIGKILL");
}

function retire(): void {
  notify("retiring");
  setTimeout(endNow, RETIREMENT_MS);
}

function checkMemory(): void {
  const guestsMb = runners.values().reduce((sum, runner) => sum + runner.memoryMb, 0);
  if (residentMb() <= PROCESS_BASE_MB + PROCESS_MB_PER_GUEST_MB * guestsMb) return;
  notify("outgrown");
  process.stdout.write("", endNow);
}

function open(guest: number, request: OpenRequest): GuestRunner {
  return new GuestRunner(request, {
    pool,
    watchdog,
    retire,
    notify: (kind, body) => notify(kind, guest, body),
  });
}

function onFrame({ kind, guest, body }: Frame): void {
  if (kind === "open") runners.set(guest, open(guest, JSON.parse(body) as OpenRequest));
  else if (kind === "step") runners.get(guest)?.step(body);
  else if (kind === "ahead") runners.get(guest)?.stepAhead(body);
  else {
    runners.get(guest)?.close();
    runners.delete(guest);
  }
}

export function warmUp(usualMemoryMb: number): Promise<void> {
  return pool.warmUp(usualMemoryMb);
}

export function serve(): void {
  process.on("uncaughtException", (error) => process.stderr.write(String(error.stack), endNow));
  readFrames(process.stdin, { onFrame, onMalformed: endNow });
  let isolatesTold = 0;
  setInterval(() => {
    const isolates = countIsolates();
    if (isolates !== isolatesTold) notify("census", 0, String((isolatesTold = isolates)));
  }, ISOLATE_COUNT_EVERY_MS).unref();
}

// The pipe closes however the executor ends, even by SIGKILL.
process.stdin.on("close", endNow);
process.stdout.on("error", endNow);
// These reach a whole process group, and the executor needs its guests while it drains.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
