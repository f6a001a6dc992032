// What a write does when the store has no room for it. It is refused, unless its caller runs within one of these.
import { AsyncLocalStorage } from "node:async_hooks";

export type WhenFull =
  { readonly kind: "refuse" | "use-reserve" } | { readonly kind: "wait"; readonly signal: AbortSignal };

const current = new AsyncLocalStorage<WhenFull>();

export function whenFull(): WhenFull {
  return current.getStore() ?? { kind: "refuse" };
}

/** For work that leads to freeing space. Its writes may use the reserve. */
export function usingReserve<Result>(work: () => Result): Result {
  return current.run({ kind: "use-reserve" }, work);
}

/** For work that was accepted and must not be lost. Its writes wait for room, until the signal aborts. */
export function waitingForRoom<Result>(signal: AbortSignal, work: () => Result): Result {
  return current.run({ kind: "wait", signal }, work);
}
