import { PooledIsolate } from "./pooled-isolate.ts";

const IDLE_ISOLATES_MAX = 40;
const IDLE_MS_MAX = 30_000;
const SPARE_DELAY_MS = 10;
/** Code that the last run left queued would run while its isolate is being renewed, so that too has an end. */
const RENEWAL_MS_MAX = 5000;

interface IdleIsolate {
  readonly memoryMb: number;
  readonly ready: Promise<PooledIsolate>;
  readonly since: number;
  isReady: boolean;
}

async function newIsolate(memoryMb: number): Promise<PooledIsolate> {
  const isolate = new PooledIsolate(memoryMb);
  await isolate.prepare();
  return isolate;
}

/** The same isolate with a fresh context, or else a new isolate. */
async function renewed(isolate: PooledIsolate): Promise<PooledIsolate> {
  const deadline = setTimeout(() => isolate.dispose(), RENEWAL_MS_MAX);
  try {
    if (await isolate.releaseContext()) return await isolate.prepare().then(() => isolate);
  } catch {
    // It ran out of memory or time. A new one serves as well.
  } finally {
    clearTimeout(deadline);
  }
  isolate.dispose();
  return newIsolate(isolate.memoryMb);
}

/** A failure to warm an isolate is for whoever takes it to report. */
function inBackground(ready: Promise<PooledIsolate>): Promise<PooledIsolate> {
  ready.catch(() => {});
  return ready;
}

function discard(ready: Promise<PooledIsolate>): void {
  ready.then((isolate) => isolate.dispose()).catch(() => {});
}

/** Keeps isolates warm, for the one tenant that this process serves. */
export class IsolatePool {
  /** Oldest first. */
  readonly #idle: IdleIsolate[] = [];
  /** A new one, so that a run need not wait for a renewal. */
  #spare: Pick<IdleIsolate, "memoryMb" | "ready"> | undefined;

  constructor() {
    setInterval(() => this.#trim(), IDLE_MS_MAX / 2).unref();
  }

  async warmUp(usualMemoryMb: number): Promise<void> {
    await this.#warmSpare(usualMemoryMb);
  }

  take(memoryMb: number): Promise<PooledIsolate> {
    const fitting = this.#idle.filter((idle) => idle.memoryMb === memoryMb);
    const spare = this.#spare?.memoryMb === memoryMb ? this.#spare : undefined;
    // The latest has compiled what the tenant's programs use, and the others can then age out. Runs that follow one
    // another closely alternate between two isolates, so that none waits for a renewal.
    const chosen = fitting.findLast(({ isReady }) => isReady) ?? (spare ? undefined : fitting[0]);
    if (chosen) return this.#idle.splice(this.#idle.indexOf(chosen), 1)[0]!.ready;
    if (!spare) return newIsolate(memoryMb);
    this.#spare = undefined;
    // Making an isolate blocks this thread, so the run that is waiting goes first.
    setTimeout(() => this.#warmSpare(memoryMb), SPARE_DELAY_MS);
    return spare.ready;
  }

  release(isolate: PooledIsolate): void {
    const ready = inBackground(renewed(isolate).finally(() => (idle.isReady = true)));
    const idle: IdleIsolate = {
      memoryMb: isolate.memoryMb,
      ready,
      since: performance.now(),
      isReady: false,
    };
    this.#idle.push(idle);
    this.#trim();
  }

  #warmSpare(memoryMb: number): Promise<PooledIsolate> {
    this.#spare = { memoryMb, ready: inBackground(newIsolate(memoryMb)) };
    return this.#spare.ready;
  }

  #trim(): void {
    const oldestKept = performance.now() - IDLE_MS_MAX;
    while (this.#idle.length > IDLE_ISOLATES_MAX || (this.#idle[0] && this.#idle[0].since < oldestKept)) {
      discard(this.#idle.shift()!.ready);
    }
  }
}
