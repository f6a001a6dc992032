import { readFileSync } from "node:fs";
import { builtFile } from "@reprise/util/package-files";
import type { Context, Isolate, Reference, Script } from "isolated-vm";
import type { LibraryName, ReportSection } from "../wire/messages.ts";
import { ivm } from "./addon.ts";

/** An isolate is replaced at either of these: that is cheaper than collecting the garbage of its old contexts. */
const CONTEXTS_MAX = 16;
const IDLE_HEAP_BYTES_MAX = 12 * 1024 * 1024;

const sources = new Map<string, string>();

function guestSource(name: "runtime" | LibraryName): string {
  if (!/^[a-z0-9]+$/.test(name)) throw new Error("There is no such library.");
  return (
    sources.get(name) ?? sources.set(name, readFileSync(builtFile(`guest/${name}.js`), "utf8")).get(name)!
  );
}

/** A bundle is an IIFE, which hands over what it makes by calling `provide`. */
const BOOT_SOURCE = `(function () {
  "use strict";
  let boot;
  const provide = (value) => { boot = value; };
  ${guestSource("runtime")}
  return boot(...arguments);
})`;

// Read now, so that a build or an upgrade that replaces dist/ cannot mix two versions in one guest.
for (const name of ["console", "url", "text", "clone", "base64", "buffer", "abort", "crypto"] as const)
  guestSource(name);

/** Weakly held, so that counting keeps none alive. */
const isolates = new Set<WeakRef<Isolate>>();

export function countIsolates(): number {
  for (const isolate of isolates) if (isolate.deref()?.isDisposed !== false) isolates.delete(isolate);
  return isolates.size;
}

/** What the guest runtime, or the isolate around it, may need from whoever is using the isolate. */
export interface IsolateListener {
  /** The guest is blocked in mid-turn until this gives its next input. */
  onPause(report: string): Promise<string>;
  onKeep(section: ReportSection, entry: string): void;
  /** V8 cannot go on, and the isolate's thread will never come back. */
  onCatastrophe(): void;
}

/** One isolate, which serves one run at a time, each in a fresh context. */
export class PooledIsolate {
  readonly memoryMb: number;
  listener: IsolateListener | undefined;
  readonly #isolate: Isolate;
  readonly #callbacks: Reference[];
  #script: Script | undefined;
  #context: Context | undefined;
  #entryPoint: Reference | undefined;
  #contextsMade = 0;

  constructor(memoryMb: number) {
    this.memoryMb = memoryMb;
    this.#isolate = new ivm.Isolate({
      memoryLimit: memoryMb,
      onCatastrophicError: () => (this.listener ? this.listener.onCatastrophe() : process.abort()),
      // The guest runtime keeps its own account, since a rejection may still be handled in a later turn.
      onUnhandledRejection: () => {},
    });
    isolates.add(new WeakRef(this.#isolate));
    this.#callbacks = [
      (report: string) => this.listener?.onPause(report),
      (section: ReportSection, entry: string) => this.listener?.onKeep(section, entry),
      guestSource,
    ].map((callback) => new ivm.Reference(callback));
  }

  get isDisposed(): boolean {
    return this.#isolate.isDisposed;
  }

  /** Exact between turns. During one, isolated-vm counts wall time instead. */
  get cpuMs(): number {
    return Number(this.#isolate.cpuTime) / 1e6;
  }

  /** Makes a fresh context with the runtime in it. */
  async prepare(): Promise<void> {
    this.#contextsMade += 1;
    [this.#script, this.#context] = await Promise.all([
      this.#script ?? this.#isolate.compileScript(BOOT_SOURCE, { filename: "runtime" }),
      this.#isolate.createContext(),
    ]);
    const boot: Reference = await this.#script.run(this.#context, { reference: true });
    const handles = [this.#isolate, this.#context, ...this.#callbacks];
    this.#entryPoint = (await boot.apply(undefined, handles, { result: { reference: true } })) as Reference;
    boot.release();
  }

  /** Runs on a thread of its own, and gives the turn's report. */
  async takeTurn(message: string): Promise<string> {
    // isolated-vm captures the caller's stack, which costs more than a short turn unless it is nearly empty.
    await Promise.resolve();
    // Queued together, the two calls wake the thread once.
    this.#entryPoint!.applyIgnored(undefined, [message]);
    return this.#entryPoint!.apply() as Promise<string>;
  }

  /** Drops the context, and says whether the isolate is worth another. */
  async releaseContext(): Promise<boolean> {
    this.listener = undefined;
    if (this.isDisposed || this.#contextsMade >= CONTEXTS_MAX) return false;
    this.#entryPoint?.release();
    this.#context?.release();
    const heap = await this.#isolate.getHeapStatistics();
    return heap.used_heap_size + heap.externally_allocated_size <= IDLE_HEAP_BYTES_MAX;
  }

  /** Also ends whatever is running, in a way that it cannot catch. */
  dispose(): void {
    if (!this.isDisposed) this.#isolate.dispose();
  }
}
