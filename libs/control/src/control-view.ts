import type { Stop, Stored, Streams, Subject } from "@reprise/bus";
import { CONTROL_FORMAT, type ControlTopic, DEFAULT_TENANT } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";
import { watchDeletions } from "./deletion-watch.ts";

const envelope = z.object({ format: z.literal(CONTROL_FORMAT), at: z.number(), event: z.unknown() });

export interface Fold<Event, State> {
  readonly initial: State;
  evolve(state: State, event: Event, at: number): State;
}

export type IsDeleted = (tenant: string) => Promise<boolean>;

interface TenantProjection<State> {
  state: State;
  sequence: number;
  readonly loaded: Promise<void>;
  stop?: Stop;
}

/** One control topic, folded for each tenant that is asked about and kept up to date until it is deleted. */
export class ControlView<Event, State> {
  readonly #streams: Streams;
  readonly #topic: ControlTopic<Event>;
  readonly #fold: Fold<Event, State>;
  readonly #isDeleted: IsDeleted | undefined;
  readonly #tenants = new Map<string, TenantProjection<State>>();
  readonly #listeners = new Set<(tenant: string) => void>();
  #watching: Promise<Stop> | undefined;

  constructor(streams: Streams, topic: ControlTopic<Event>, fold: Fold<Event, State>, isDeleted?: IsDeleted) {
    this.#isDeleted = isDeleted;
    this.#streams = streams;
    this.#topic = topic;
    this.#fold = fold;
  }

  /** From memory, so it may be a moment behind another process. It is the same object until it changes. */
  async current(tenant: string): Promise<State> {
    return (await this.#projection(tenant)).state;
  }

  /** Includes all that was appended before the call. */
  async latest(tenant: string): Promise<State> {
    const projection = await this.#projection(tenant);
    await this.#catchUp(tenant, projection);
    return projection.state;
  }

  /** Appends the event that `decide` gives, if any, deciding again when another writer came first. */
  async update(tenant: string, decide: (state: State) => Event | undefined): Promise<State> {
    for (;;) {
      const projection = await this.#projection(tenant);
      await this.#catchUp(tenant, projection);
      const event = decide(projection.state);
      if (event === undefined) return projection.state;
      const payload = JSON.stringify({ format: CONTROL_FORMAT, at: Date.now(), event });
      const appended = await this.#streams.append(this.#subject(tenant), payload, {
        after: projection.sequence,
      });
      if (appended.kind === "conflict") continue;
      this.#apply(tenant, projection, { sequence: appended.sequence, payload });
      return projection.state;
    }
  }

  /** Hears of changes for every tenant that has been asked about. Returns the way to stop. */
  onChange(listener: (tenant: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    const stopWatching = await this.#watching?.catch(() => undefined);
    await Promise.all([stopWatching?.(), ...this.#tenants.values().map(({ stop }) => stop?.())]);
  }

  async #projection(tenant: string): Promise<TenantProjection<State>> {
    let projection = this.#tenants.get(tenant);
    if (!projection) {
      const fresh: TenantProjection<State> = {
        state: this.#fold.initial,
        sequence: 0,
        loaded: Promise.resolve().then(() => this.#load(tenant, fresh)),
      };
      this.#tenants.set(tenant, fresh);
      projection = fresh;
    }
    await projection.loaded;
    return projection;
  }

  async #load(tenant: string, projection: TenantProjection<State>): Promise<void> {
    try {
      if (tenant !== DEFAULT_TENANT) await this.#watchDeletions();
      await this.#catchUp(tenant, projection);
      // Work that was under way may ask after the last word of a deletion, and nothing would drop this then.
      if ((await this.#isDeleted?.(tenant)) && this.#tenants.get(tenant) === projection)
        this.#tenants.delete(tenant);
    } catch (error) {
      this.#tenants.delete(tenant);
      throw error;
    }
    if (this.#tenants.get(tenant) !== projection) return;
    const apply = (message: Stored): void => this.#apply(tenant, projection, message);
    projection.stop = this.#streams.follow(this.#subject(tenant), projection.sequence, apply);
  }

  async #watchDeletions(): Promise<void> {
    this.#watching ??= watchDeletions(this.#streams, (tenant) => {
      void this.#tenants.get(tenant)?.stop?.();
      this.#tenants.delete(tenant);
    }).catch((error: unknown) => {
      this.#watching = undefined;
      throw error;
    });
    await this.#watching;
  }

  async #catchUp(tenant: string, projection: TenantProjection<State>): Promise<void> {
    const messages = await this.#streams.read(this.#subject(tenant), { after: projection.sequence });
    for (const message of messages) this.#apply(tenant, projection, message);
  }

  #apply(tenant: string, projection: TenantProjection<State>, { sequence, payload }: Stored): void {
    if (sequence <= projection.sequence) return;
    const { event, at } = envelope.parse(parseJson(payload));
    projection.state = this.#fold.evolve(projection.state, this.#topic.event.parse(event), at);
    projection.sequence = sequence;
    for (const listener of this.#listeners) listener(tenant);
  }

  #subject(tenant: string): Subject {
    return { topic: this.#topic.topic, tenant };
  }
}
