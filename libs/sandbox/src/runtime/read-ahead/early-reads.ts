// Runs the hints that the compiler puts before calls and in loops.
import type { EarlyReads } from "@reprise/contracts";
import {
  apply,
  each,
  getOwnPropertyDescriptor,
  hasOwn,
  NativePromise,
  SafeWeakMap,
} from "../core/intrinsics.ts";
import { peekAtValue } from "../errors/rejections.ts";
import type { Path } from "../requests/paths.ts";
import {
  bailOut,
  change,
  type Changes,
  concat,
  entries,
  get,
  list,
  lookUp,
  object,
  primitive,
  tryEarly,
} from "./early-access.ts";
import { callGlobal, method, requireStable } from "./early-library.ts";

/** How many reads a loop keeps hinted beyond the turn that it is in. */
const READS_AHEAD_MAX = 96;

const SPECIES = Symbol.species;
const { then } = NativePromise.prototype;
const nativeSpecies = getOwnPropertyDescriptor(NativePromise, SPECIES)!.get;

/** `then` asks a promise for its constructor, and that for its species. The program could have changed either. */
function keep<Given>(promise: Given, receive: (value: unknown) => void): Given {
  if (peekAtValue(promise, receive)) return promise;
  tryEarly(new SafeWeakMap(), () => {
    const species = getOwnPropertyDescriptor(NativePromise, SPECIES);
    if (!species || !hasOwn(species, "get") || species.get !== nativeSpecies) bailOut();
    if (lookUp(promise as object, "constructor") === NativePromise) apply(then, promise, [receive, () => {}]);
  });
  return promise;
}

export function createEarlyReads(readAhead: (path: Path, args: unknown) => void): EarlyReads {
  let reads = 0;
  const read = (path: Path, args: unknown): void => {
    reads++;
    readAhead(path, requireStable(args));
  };

  /** `hintTurn` hints the next turn that has none yet, and gives false after the last. */
  function window(hintTurn: () => boolean): () => void {
    const changes: Changes = new SafeWeakMap();
    let turnsAhead = 0;
    let readsPerTurn = 1;
    let isOpen = true;
    const fill = (): void => {
      while (isOpen && (turnsAhead === 0 || turnsAhead * readsPerTurn < READS_AHEAD_MAX)) {
        const before = reads;
        isOpen = hintTurn();
        readsPerTurn = reads - before || 1;
        turnsAhead++;
      }
    };
    return () => {
      if (isOpen && !tryEarly(changes, fill)) isOpen = false;
      turnsAhead--;
    };
  }

  return {
    values: { get, primitive, list, concat, object, entries, method, global: callGlobal },
    read,
    reads: (path, inputs) => each(inputs, (args) => read(path, args)),
    change,
    keep,
    group(hint) {
      tryEarly(new SafeWeakMap(), hint);
    },
    lead(args, path, hint) {
      tryEarly(new SafeWeakMap(), () => {
        read(path, args);
        hint();
      });
      return args;
    },
    eachItem(itemsOf, hint) {
      let items: unknown[] | undefined;
      let index = 0;
      return window(() => {
        items ??= list(itemsOf());
        if (index >= items.length) return false;
        hint(get(items, index++));
        return true;
      });
    },
    eachCount(first, test, next, hint) {
      let counter: unknown;
      let isFirst = true;
      return window(() => {
        counter = isFirst ? first() : next(counter);
        isFirst = false;
        if (!test(counter)) return false;
        hint(counter);
        return true;
      });
    },
  };
}
