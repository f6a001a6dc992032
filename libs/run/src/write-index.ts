// Finds the writes that a call names, without comparing it with each of a run's 10,000.
import type { JsonObject } from "@reprise/util/json";
import { type Argument, argumentsOf, isAbout, sharedCount, subjectOf } from "./identifiers.ts";
import type { CallState } from "./state.ts";

/** Thousands of undos can each share a value with thousands of writes. Past this, a call names nothing. */
const COMPARISONS_MAX = 50_000;

interface Call {
  readonly tool: string;
  readonly args: JsonObject;
}

type Writes = readonly CallState[];

/** A server may give a new thing's id under any name, or as the whole result. */
function identifiersOf({ args, outcome }: CallState): Argument[] {
  const result = outcome?.kind === "value" ? argumentsOf({ id: outcome.value }) : [];
  return [
    ...argumentsOf(args),
    ...result.map((it) => ({ ...it, isIdentifying: it.isIdentifying || Number.isNaN(Number(it.value)) })),
  ];
}

export class WriteIndex {
  readonly #serverOf: (call: Call) => string;
  readonly #identifiers = new Map<CallState, Argument[]>();
  readonly #byValue = new Map<string, CallState[]>();
  readonly #found = new Map<string, Writes[]>();
  #comparisonsLeft = COMPARISONS_MAX;

  constructor(writes: Writes, serverOf: (call: Call) => string) {
    this.#serverOf = serverOf;
    for (const write of writes) {
      const identifiers = identifiersOf(write);
      this.#identifiers.set(write, identifiers);
      for (const key of new Set(identifiers.map(({ value }) => `${serverOf(write)} ${value}`))) {
        if (!this.#byValue.has(key)) this.#byValue.set(key, []);
        this.#byValue.get(key)?.push(write);
      }
    }
  }

  /** For each thing that the call names, the writes to it. Calls that name the same things get the same arrays. */
  namedBy(call: Call): readonly Writes[] {
    const server = this.#serverOf(call);
    const subject = subjectOf(argumentsOf(call.args));
    const key = JSON.stringify([server, subject]);
    const found = this.#found.get(key) ?? this.#find(server, subject);
    this.#found.set(key, found);
    return found;
  }

  #find(server: string, subject: readonly Argument[]): Writes[] {
    // The argument that the fewest writes share is the thing's own id, and the others say where it is kept.
    const [rarest = []] = [...Map.groupBy(subject, ({ name }) => name).values()]
      .map((values) => values.map(({ value }) => this.#byValue.get(`${server} ${value}`) ?? []))
      .map((lists) => ({ lists, size: lists.reduce((sum, { length }) => sum + length, 0) }))
      .filter(({ size }) => size > 0)
      .sort((a, b) => a.size - b.size)
      .map(({ lists }) => lists);
    return rarest.map((writes) => this.#closest(writes, subject)).filter(({ length }) => length > 0);
  }

  #closest(writes: Writes, subject: readonly Argument[]): Writes {
    if (writes.length > this.#comparisonsLeft) return [];
    this.#comparisonsLeft -= writes.length;
    const scores = writes.map((write) => {
      const identifiers = this.#identifiers.get(write) ?? [];
      return isAbout(identifiers, subject) ? sharedCount(identifiers, subject) : 0;
    });
    const best = scores.reduce((a, b) => Math.max(a, b), 1);
    return writes.filter((_write, index) => scores[index] === best);
  }
}
