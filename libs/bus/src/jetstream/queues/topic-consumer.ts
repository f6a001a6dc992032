import type { Msg } from "nats";
import { FairShare } from "../../port/fair-share.ts";
import { retryDelayMs } from "../../port/limits.ts";
import type { ConsumeOptions, Delivery } from "../../port/port.ts";
import { textOf } from "../../port/text.ts";
import { type Blobs, isInline, LostBlobError } from "../stream/blobs.ts";
import { TENANT_GONE, tokenAt, wakeSubject } from "../stream/names.ts";
import { Lease } from "./lease.ts";
import { TenantConsumer, type TenantConsumerSettings } from "./tenant-consumer.ts";

const RENEWALS_PER_LEASE = 5;
const POLL_MS = 1_000;
const HELD_WAIT_MS = 500;
const TENANT_IDLE_MS = 600_000;

interface ConsumerSettings extends TenantConsumerSettings, ConsumeOptions {
  readonly blobs: Blobs;
  readonly handle: (delivery: Delivery) => Promise<void>;
}

/**
 * One replica's share of a topic. It asks each active tenant's consumer for one message, if it has room. More may
 * come than there is room for; those are held, about one a tenant, and start in turn.
 */
export class TopicConsumer {
  readonly #settings: ConsumerSettings;
  readonly #consumers = new Map<string, TenantConsumer>();
  /** Since the last poll began, whose answer may be older than that news. */
  readonly #gone = new Set<string>();
  readonly #fairShare = new FairShare();
  /** Held and running, by id. */
  readonly #leases = new Map<string, Lease>();
  readonly #held = new Set<Lease>();
  readonly #running = new Set<Promise<void>>();
  readonly #stopRenewing: () => void;
  readonly #stopWatching: (() => void)[];
  #isStopped = false;

  constructor(settings: ConsumerSettings) {
    this.#settings = settings;
    const { connection, topic, leaseMs } = settings;
    const renew = (): void => this.#leases.forEach((lease) => lease.renew());
    this.#stopRenewing = connection.repeat(leaseMs / RENEWALS_PER_LEASE, renew);
    this.#stopWatching = [
      connection.subscribe(`${wakeSubject(topic)}.*`, ({ subject, data }) => {
        if (textOf(data) === TENANT_GONE) this.#removeTenant(tokenAt(subject, -1));
        else void this.#wake(tokenAt(subject, -1));
      }).drop,
      connection.repeat(POLL_MS, () => this.poll()),
      connection.onReconnect(() => {
        renew();
        for (const consumer of this.#consumers.values()) void consumer.repair({ hasReconnected: true });
      }),
    ];
  }

  /** Finds the work that no wake-up told of, repairs tenants' consumers, and lets idle ones go. */
  async poll(): Promise<void> {
    const { stream, topic } = this.#settings;
    this.#gone.clear();
    const tenants = (await stream.subjects(`${topic}.*`)).map((subject) => tokenAt(subject, -1));
    await Promise.all(
      tenants.filter((tenant) => !this.#gone.has(tenant)).map((tenant) => this.#wake(tenant)),
    );
    for (const [tenant, consumer] of this.#consumers) {
      if (performance.now() - consumer.activeAt < TENANT_IDLE_MS) void consumer.repair();
      else this.#closeTenant(tenant);
    }
    await this.#shareHeld();
  }

  handleHere(delivery: Delivery): Promise<void> | undefined {
    const { concurrency, handle } = this.#settings;
    const isFree = !this.#isStopped && this.#held.size === 0 && this.#running.size < concurrency;
    return isFree ? this.#inSlot(delivery.tenant, () => handle(delivery)) : undefined;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    for (const stop of this.#stopWatching) stop();
    await Promise.all([...this.#consumers.values()].map((consumer) => consumer.close()));
    for (const lease of this.#held) this.#release(lease);
    await Promise.all(this.#running);
    this.#stopRenewing();
    await this.#settings.connection.flush();
  }

  async #wake(tenant: string): Promise<void> {
    const known = this.#consumers.get(tenant);
    if (known) known.activeAt = performance.now();
    if (known || this.#isStopped) return;
    const consumer = new TenantConsumer(this.#settings, tenant, {
      onMessage: (message) => this.#receive(tenant, message),
      onReady: () => this.#hasRoomFor(tenant) && consumer.pull(),
    });
    this.#consumers.set(tenant, consumer);
    await consumer.repair();
  }

  #closeTenant(tenant: string): void {
    void this.#consumers.get(tenant)?.close();
    this.#consumers.delete(tenant);
  }

  #removeTenant(tenant: string): void {
    this.#gone.add(tenant);
    void this.#consumers.get(tenant)?.remove();
    this.#consumers.delete(tenant);
  }

  #hasRoomFor(tenant: string): boolean {
    return !this.#isStopped && this.#fairShare.admits(tenant, this.#running.size, this.#settings);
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
      const tenant = this.#fairShare.next(this.#held.values().map((lease) => lease.tenant));
      const lease = this.#held.values().find((held) => held.tenant === tenant);
      if (!lease || !this.#hasRoomFor(lease.tenant)) return;
      this.#held.delete(lease);
      void this.#inSlot(lease.tenant, () =>
        this.#deliver(lease).finally(() => this.#leases.delete(lease.id)),
      );
    }
  }

  #inSlot(tenant: string, work: () => Promise<void>): Promise<void> {
    this.#fairShare.begin(tenant);
    const free = (): void => {
      const wasFull = this.#running.size >= this.#settings.concurrency;
      this.#running.delete(running);
      this.#fairShare.end(tenant);
      this.#startHeld();
      if (wasFull) this.#pullAll();
    };
    const done = work();
    const running = done.then(free, free);
    this.#running.add(running);
    return done;
  }

  /** Tenants with the fewest running ask first, and so are likely to be answered first. */
  #pullAll(): void {
    const consumers = [...this.#consumers].sort(
      ([a], [b]) => this.#fairShare.running(a) - this.#fairShare.running(b),
    );
    for (const [tenant, consumer] of consumers) if (this.#hasRoomFor(tenant)) consumer.pull();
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
      return lease.release(retryDelayMs(attempt));
    }
    if (isInline(packed)) return lease.acknowledge();
    try {
      await lease.acknowledgeConfirmed();
      await blobs.release(tenant, packed);
    } catch (error) {
      connection.report(error);
    }
  }

  /** A message should not wait here while another replica has room. */
  async #shareHeld(): Promise<void> {
    const stuck = [...this.#held].filter((lease) => performance.now() - lease.receivedAt > HELD_WAIT_MS);
    for (const lease of stuck) {
      if (await this.#consumers.get(lease.tenant)?.hasOtherPullers()) this.#release(lease);
    }
  }

  #release(lease: Lease): void {
    if (!this.#held.delete(lease)) return;
    this.#leases.delete(lease.id);
    lease.release();
  }
}
