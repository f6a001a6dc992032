import { Cell } from "./cell.ts";

const IDLE_CELLS_MAX = 40;
const IDLE_MS_MAX = 30_000;
const SPARE_DELAY_MS = 10;
/** Code that the last run left queued would run while its cell is being renewed, so that too has an end. */
const RENEWAL_MS_MAX = 5000;

interface IdleCell {
  readonly tenant: string;
  readonly memoryMb: number;
  readonly ready: Promise<Cell>;
  readonly since: number;
  isReady: boolean;
}

async function newCell(memoryMb: number): Promise<Cell> {
  const cell = new Cell(memoryMb);
  await cell.prepare();
  return cell;
}

/** The same isolate with a fresh context, or else a new isolate. */
async function renewed(cell: Cell): Promise<Cell> {
  const deadline = setTimeout(() => cell.dispose(), RENEWAL_MS_MAX);
  try {
    if (await cell.vacate()) return await cell.prepare().then(() => cell);
  } catch {
    // It ran out of memory or time. A new one serves as well.
  } finally {
    clearTimeout(deadline);
  }
  cell.dispose();
  return newCell(cell.memoryMb);
}

/** A failure to warm a cell is for whoever takes it to report. */
function inBackground(ready: Promise<Cell>): Promise<Cell> {
  ready.catch(() => {});
  return ready;
}

function discard(ready: Promise<Cell>): void {
  ready.then((cell) => cell.dispose()).catch(() => {});
}

/** Keeps cells warm. One that has served a tenant only ever serves that tenant again. */
export class CellPool {
  /** Oldest first. */
  readonly #idle: IdleCell[] = [];
  /** It has served nobody, so anybody may have it. */
  #spare: Pick<IdleCell, "memoryMb" | "ready"> | undefined;

  constructor(usualMemoryMb: number) {
    this.#warmSpare(usualMemoryMb);
    setInterval(() => this.#trim(), IDLE_MS_MAX / 2).unref();
  }

  take(tenant: string, memoryMb: number): Promise<Cell> {
    const own = this.#idle.filter((idle) => idle.tenant === tenant && idle.memoryMb === memoryMb);
    const spare = this.#spare?.memoryMb === memoryMb ? this.#spare : undefined;
    // The latest has compiled what the tenant's programs use, and the others can then age out. Runs that follow one
    // another closely alternate between two cells, so that none waits for a renewal.
    const chosen = own.findLast(({ isReady }) => isReady) ?? (spare ? undefined : own[0]);
    if (chosen) return this.#idle.splice(this.#idle.indexOf(chosen), 1)[0]!.ready;
    if (!spare) return newCell(memoryMb);
    this.#spare = undefined;
    // Making an isolate blocks this thread, so the run that is waiting goes first.
    setTimeout(() => this.#warmSpare(memoryMb), SPARE_DELAY_MS);
    return spare.ready;
  }

  giveBack(tenant: string, cell: Cell): void {
    const ready = inBackground(renewed(cell).finally(() => (idle.isReady = true)));
    const idle: IdleCell = {
      tenant,
      memoryMb: cell.memoryMb,
      ready,
      since: performance.now(),
      isReady: false,
    };
    this.#idle.push(idle);
    this.#trim();
  }

  #warmSpare(memoryMb: number): void {
    this.#spare = { memoryMb, ready: inBackground(newCell(memoryMb)) };
  }

  #trim(): void {
    const oldestKept = performance.now() - IDLE_MS_MAX;
    while (this.#idle.length > IDLE_CELLS_MAX || (this.#idle[0] && this.#idle[0].since < oldestKept)) {
      discard(this.#idle.shift()!.ready);
    }
  }
}
