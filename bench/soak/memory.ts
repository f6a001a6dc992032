// Samples of each process's memory under load, and whether they are flat.
import { until } from "@reprise/testing";
import type { TestProcess } from "../../tests/support/product.ts";
import { processTree, procFile, residentBytes } from "../support/process-tree.ts";
import { median } from "../support/statistics.ts";
import type { Deployment } from "./deployment.ts";

const MB = 2 ** 20;

/** How much each kind may grow. Resident memory also moves with the allocator's whims, and a sandbox's with its pool. */
const GROWTH_MAX = {
  live: () => 2 * MB,
  resident: (before: number) => Math.max(16 * MB, 0.1 * before),
  sandbox: () => 48 * MB,
};

export const MEMORY_RULE: string =
  "Flat means this, from the median of the load's third quarter to that of its last. After a full collection, live " +
  "memory (the main thread's heap and buffers) grows by 2 MB at most, and resident memory by 10% or 16 MB. A " +
  "sandbox process, whose idle isolates come and go and are not collected, grows by 48 MB at most.";

interface Series {
  readonly kind: keyof typeof GROWTH_MAX;
  readonly bytes: number[];
}

export interface MemoryRow {
  readonly memory: string;
  readonly "MB by quarter": string;
  readonly growth: number;
  readonly allowed: number;
  readonly flat: boolean;
}

async function liveBytes(started: TestProcess): Promise<number> {
  const from = started.stdout.length;
  if (!started.child.kill("SIGUSR2")) throw new Error(`A process has ended:\n${started.stderr.slice(-2000)}`);
  return Number(await until(() => /^live bytes (\d+)\n/m.exec(started.stdout.slice(from))?.[1]));
}

function sandboxesOf(pid: number): number[] {
  const pids = processTree(pid).map((listed) => listed.pid);
  return pids.filter((each) => procFile(each, "cmdline").includes("sandbox.js"));
}

function rowOf(memory: string, { kind, bytes }: Series): MemoryRow {
  const quarter = (at: number): number =>
    median(bytes.slice((at * bytes.length) / 4, ((at + 1) * bytes.length) / 4));
  const inMb = (size: number): number => Number((size / MB).toFixed(1));
  const growth = quarter(3) - quarter(2);
  const allowed = GROWTH_MAX[kind](quarter(2));
  return {
    memory,
    "MB by quarter": [0, 1, 2, 3].map((at) => inMb(quarter(at))).join("  "),
    growth: inMb(growth),
    allowed: inMb(allowed),
    flat: growth <= allowed,
  };
}

export class MemoryLog {
  /** A sandbox process that is replaced takes its leaks with it, so a verdict on many of them says less. */
  readonly sandboxesSeen: Set<number> = new Set();
  readonly #series = new Map<string, Series>();

  async sample({ processes }: Deployment): Promise<void> {
    for (const [name, { process: started }] of processes) {
      const { pid = 0 } = started.child;
      this.#add(name, "live", await liveBytes(started));
      this.#add(name, "resident", residentBytes(pid));
      const sandboxes = sandboxesOf(pid);
      for (const sandbox of sandboxes) this.sandboxesSeen.add(sandbox);
      if (sandboxes.length > 0) this.#add(name, "sandbox", Math.max(...sandboxes.map(residentBytes)));
    }
  }

  rows(): MemoryRow[] {
    return [...this.#series].map(([memory, series]) => rowOf(memory, series));
  }

  #add(name: string, kind: Series["kind"], size: number): void {
    const key = `${name}, ${kind}`;
    const series = this.#series.get(key) ?? { kind, bytes: [] };
    series.bytes.push(size);
    this.#series.set(key, series);
  }
}
