// A run's journal in the browser, folded by the same `evolve` as in the services.
import type { RunEvent } from "@reprise/contracts";
import { evolve, foldRun, type RunState } from "@reprise/run";

/** Any earlier state is at most this many steps from one that is kept. */
const KEPT_EVERY = 100;

export interface Journal {
  readonly events: readonly RunEvent[];
  readonly state: RunState;
  /** The states after the entries 0, `KEPT_EVERY` and so on. */
  readonly kept: readonly RunState[];
}

export function extend(journal: Journal | undefined, more: readonly RunEvent[]): Journal {
  const events = [...(journal?.events ?? []), ...more];
  let state = journal?.state ?? foldRun(events.slice(0, 1));
  const kept = journal ? [...journal.kept] : [state];
  for (let index = journal?.events.length ?? 1; index < events.length; index += 1) {
    state = evolve(state, events[index]!);
    if (index % KEPT_EVERY === 0) kept.push(state);
  }
  return { events, state, kept };
}

/** The journal as it was just after the entry with this index. */
export function rewind(journal: Journal, index: number): Journal {
  if (index >= journal.events.length - 1) return journal;
  const place = Math.floor(index / KEPT_EVERY);
  const events = journal.events.slice(0, index + 1);
  const state = events.slice(place * KEPT_EVERY + 1).reduce(evolve, journal.kept[place]!);
  return { events, state, kept: journal.kept.slice(0, place + 1) };
}
