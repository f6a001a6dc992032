// All that the learner was ever told, on the log. Postgres is only a projection of it.
import type { Bus, Streams, Subject } from "@reprise/bus";
import { controlTopics, declaredEdge, importedTrace, instant, type RunRef, trace } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";

const TOPIC = "history.learning";
const HISTORY_FORMAT = 1;
const ENTRIES_A_PAGE = 32;

const historyEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("run.traced"), trace }),
  z.object({ type: z.literal("traces.imported"), traces: z.array(importedTrace.required({ id: true })) }),
  declaredEdge.extend({ type: z.literal("edge.declared") }),
  declaredEdge.extend({ type: z.literal("edge.withdrawn") }),
]);
export type HistoryEvent = z.infer<typeof historyEvent>;

const envelope = z.object({ format: z.literal(HISTORY_FORMAT), at: instant, event: historyEvent });

export interface HistoryEntry {
  readonly sequence: number;
  readonly at: number;
  readonly event: HistoryEvent;
}

const subjectOf = (tenant: string): Subject => ({ topic: TOPIC, tenant });

/** When its retention began. Declared edges hold no data, and stay. */
function retainedFrom({ at, event }: Omit<HistoryEntry, "sequence">): number | undefined {
  if (event.type === "run.traced") return event.trace.endedAt ?? event.trace.startedAt;
  return event.type === "traces.imported" ? at : undefined;
}

export class History {
  readonly #streams: Streams;

  constructor({ bus }: { bus: Pick<Bus, "streams"> }) {
    this.#streams = bus.streams;
  }

  async append(tenant: string, event: HistoryEvent, dedupeId?: string): Promise<void> {
    const payload = JSON.stringify({ format: HISTORY_FORMAT, at: Date.now(), event });
    await this.#streams.append(subjectOf(tenant), payload, {
      dedupeId,
      mayDelayCommit: event.type === "run.traced",
    });
  }

  async read(tenant: string, after: number, limit: number): Promise<HistoryEntry[]> {
    const messages = await this.#streams.read(subjectOf(tenant), { after, limit });
    return messages.map(({ sequence, payload }) => ({ sequence, ...envelope.parse(parseJson(payload)) }));
  }

  erase({ tenant, run }: RunRef): Promise<void> {
    const isOfRun = (payload: string): boolean => {
      // Most entries can be passed over without being parsed.
      if (!payload.includes(run)) return false;
      const { event } = envelope.parse(JSON.parse(payload));
      return event.type === "run.traced" && event.trace.run === run;
    };
    return this.#streams.remove(subjectOf(tenant), { where: isOfRun });
  }

  /** Entries are about in order of age, so it reads only as far as a page of young ones. Says if any had expired. */
  async expire(tenant: string, before: number): Promise<boolean> {
    const hasExpired = (entry: Omit<HistoryEntry, "sequence">): boolean =>
      (retainedFrom(entry) ?? before) < before;
    let [after, hasRemoved] = [0, false];
    for (;;) {
      const page = await this.read(tenant, after, ENTRIES_A_PAGE);
      const last = page.at(-1);
      if (!last) return hasRemoved;
      if (page.some(hasExpired)) {
        const where = (payload: string): boolean => hasExpired(envelope.parse(parseJson(payload)));
        await this.#streams.remove(subjectOf(tenant), { after, before: last.sequence + 1, where });
        hasRemoved = true;
      } else if (page.some((entry) => retainedFrom(entry) !== undefined)) return hasRemoved;
      after = last.sequence;
    }
  }

  /** Without `ids`, all of them. Those that came in one request with an erased one are appended again. */
  async eraseImports(tenant: string, ids: readonly string[] | undefined): Promise<number> {
    const isErased = ({ id }: { id: string }): boolean => ids?.includes(id) ?? true;
    const erased = new Set<string>();
    let page: HistoryEntry[] = [];
    while ((page = await this.read(tenant, page.at(-1)?.sequence ?? 0, ENTRIES_A_PAGE)).length > 0) {
      for (const { sequence, at, event } of page) {
        if (event.type !== "traces.imported" || !event.traces.some(isErased)) continue;
        const traces = event.traces
          .filter((each) => !isErased(each))
          .map((each) => ({ ...each, at: Math.min(each.at ?? at, at) }));
        if (traces.length > 0) await this.append(tenant, { ...event, traces });
        await this.#streams.remove(subjectOf(tenant), { after: sequence - 1, before: sequence + 1 });
        for (const { id } of event.traces.filter(isErased)) erased.add(id);
      }
    }
    return erased.size;
  }

  async lastSequence(tenant: string): Promise<number> {
    return (await this.#streams.last(subjectOf(tenant)))?.sequence ?? 0;
  }

  /** Those that have a history or a catalog of tools, in order. */
  async tenants(): Promise<string[]> {
    const topics = [TOPIC, controlTopics.catalogue.topic] as const;
    const tenants = await Promise.all(topics.map((topic) => this.#streams.tenants(topic)));
    return [...new Set(tenants.flat())].sort();
  }
}
