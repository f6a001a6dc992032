import type { Msg } from "nats";
import type { ConsumeOptions, Delivery } from "../port.ts";
import { retryDelayMs, Turns } from "../rules.ts";
import { type Blobs, isInline, LostBlobError, textOf } from "./blobs.ts";
import { Lane, type LaneSettings } from "./lane.ts";
import { Lease } from "./lease.ts";
import { TENANT_GONE, tokenAt, wakeSubject } from "./names.ts";
import type { Stream } from "./stream.ts";

const RENEWALS_PER_LEASE = 5;
const SURVEY_MS = 1_000;
const HELD_WAIT_MS = 500;
const LANE_IDLE_MS = 600_000;

export interface ConsumerSettings extends Omit<LaneSettings, "stream">, ConsumeOptions {
  readonly stream: Stream;
  readonly blobs: Blobs;
  readonly handle: (delivery: Delivery) => Promise<void>;
}

/**
 * One replica's share of a topic. It asks the lane of each active tenant for one message, if it has room. More may
 * come than there is room for; those are held, about one a tenant, and start in turn.
 */
export class Consumer {
  readonly #settings: ConsumerSettings;
  readonly #lanes = new Map<string, Lane>();
  /** Since the last survey began, whose answer may be older than that news. */
  readonly #gone = new Set<string>();
  readonly #turns = new Turns();
  /** Held and running, by id. */
  readonly #leases = new Map<string, Lease>();
  readonly #held = new Set<Lease>();
  readonly #running = new Set<Promise<void>>();
  readonly #stopRenewing: () => void;
  readonly #stopLooking: (() => void)[];
  #isStopped = false;

  constructor(settings: ConsumerSettings) {
    this.#settings = settings;
    const { connection, topic, leaseMs } = settings;
    const renew = (): void => this.#leases.forEach((lease) => lease.renew());
    this.#stopRenewing = connection.repeat(leaseMs / RENEWALS_PER_LEASE, renew);
    this.#stopLooking = [
      connection.subscribe(`${wakeSubject(topic)}.*`, ({ subject, data }) => {
        if (textOf(data) === TENANT_GONE) this.#removeLane(tokenAt(subject, -1));
        else void this.#wake(tokenAt(subject, -1));
      }).drop,
      connection.repeat(SURVEY_MS, () => this.survey()),
      connection.onReconnect(() => {
        renew();
        for (const lane of this.#lanes.values()) void lane.mend({ hasReconnected: true });
      }),
    ];
  }

  /** Finds the work that no wake-up told of, mends lanes, and lets idle ones go. */
  async survey(): Promise<void> {
    const { stream, topic } = this.#settings;
    this.#gone.clear();
    const tenants = (await stream.subjects(`${topic}.*`)).map((subject) => tokenAt(subject, -1));
    await Promise.all(
      tenants.filter((tenant) => !this.#gone.has(tenant)).map((tenant) => this.#wake(tenant)),
    );
    for (const [tenant, lane] of this.#lanes) {
      if (performance.now() - lane.activeAt < LANE_IDLE_MS) void lane.mend();
      else this.#closeLane(tenant);
    }
    await this.#shareHeld();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    for (const stop of this.#stopLooking) stop();
    await Promise.all([...this.#lanes.values()].map((lane) => lane.close()));
    for (const lease of this.#held) this.#giveBack(lease);
    await Promise.all(this.#running);
    this.#stopRenewing();
    await this.#settings.connection.flush();
  }

  async #wake(tenant: string): Promise<void> {
    const known = this.#lanes.get(tenant);
    if (known) known.activeAt = performance.now();
    if (known || this.#isStopped) return;
    const lane = new Lane({ ...this.#settings, stream: this.#settings.stream.name }, tenant, {
      onMessage: (message) => this.#receive(tenant, message),
      onReady: () => this.#hasRoomFor(tenant) && lane.pull(),
    });
    this.#lanes.set(tenant, lane);
    await lane.mend();
  }

  #closeLane(tenant: string): void {
    void this.#lanes.get(tenant)?.close();
    this.#lanes.delete(tenant);
  }

  #removeLane(tenant: string): void {
    this.#gone.add(tenant);
    void this.#lanes.get(tenant)?.remove();
    this.#lanes.delete(tenant);
  }

  #hasRoomFor(tenant: string): boolean {
    return !this.#isStopped && this.#turns.admits(tenant, this.#running.size, this.#settings);
  }

  #receive(tenant: string, message: Msg): void {
    const lease = new Lease(this.#settings.connection, tenant, message);
    // Its lease lapsed, as when the server was away, but it is still being handled here.
    if (this.#leases.has(lease.id)) return;
    this.#leases.set(lease.id, lease);
    this.#held.add(lease);
    this.#startHeld();
  }

  #startHeld(): void {
    for (;;) {
      const tenant = this.#turns.next(this.#held.values().map((lease) => lease.tenant));
      const lease = this.#held.values().find((held) => held.tenant === tenant);
      if (!lease || !this.#hasRoomFor(lease.tenant)) return;
      this.#held.delete(lease);
      this.#turns.begin(lease.tenant);
      const running = this.#deliver(lease).then(() => {
        const wasFull = this.#running.size >= this.#settings.concurrency;
        this.#running.delete(running);
        this.#leases.delete(lease.id);
        this.#turns.end(lease.tenant);
        this.#startHeld();
        if (wasFull) this.#pullAll();
      });
      this.#running.add(running);
    }
  }

  /** Tenants with the fewest running ask first, and so are likely to be answered first. */
  #pullAll(): void {
    const lanes = [...this.#lanes].sort(([a], [b]) => this.#turns.running(a) - this.#turns.running(b));
    for (const [tenant, lane] of lanes) if (this.#hasRoomFor(tenant)) lane.pull();
  }

  async #deliver(lease: Lease): Promise<void> {
    const { connection, blobs, topic, handle } = this.#settings;
    const { id, tenant, attempt, packed } = lease;
    try {
      const payload = await blobs.unpack(tenant, packed).catch((error: unknown) => {
        if (!(error instanceof LostBlobError)) throw error;
        connection.log.warn({ err: error, topic, tenant }, "Dropped a hand-off whose payload is gone.");
      });
      if (payload !== undefined) await handle({ id, tenant, payload, attempt });
    } catch {
      // The handler reports its own failure.
      return lease.giveBack(retryDelayMs(attempt));
    }
    if (isInline(packed)) return lease.acknowledge();
    try {
      await lease.acknowledgeSurely();
      await blobs.release(tenant, packed);
    } catch (error) {
      connection.report(error);
    }
  }

  /** A message should not wait here while another replica has room. */
  async #shareHeld(): Promise<void> {
    const stuck = [...this.#held].filter((lease) => performance.now() - lease.receivedAt > HELD_WAIT_MS);
    for (const lease of stuck) {
      if (await this.#lanes.get(lease.tenant)?.hasOtherTakers()) this.#giveBack(lease);
    }
  }

  #giveBack(lease: Lease): void {
    if (!this.#held.delete(lease)) return;
    this.#leases.delete(lease.id);
    lease.giveBack();
  }
}
