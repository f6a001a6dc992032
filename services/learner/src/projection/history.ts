// All that the learner was ever told, on the log. Postgres is only a projection of it.
import type { Bus, Streams, Subject } from "@reprise/bus";
import { controlTopics, declaredEdge, importedTrace, instant, type RunRef, trace } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";

const TOPIC = "history.learning";
const HISTORY_FORMAT = 1;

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
