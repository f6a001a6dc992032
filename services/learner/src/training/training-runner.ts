import { randomUUID } from "node:crypto";
import type { Bus, Records } from "@reprise/bus";
import { type TrainingStatus, trainingStatus } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { z } from "zod";
import { CoalescedJobs } from "../jobs/coalesced-jobs.ts";
import type { ModelRegistry } from "./model-registry.ts";
import type { TrainingPipeline } from "./training-pipeline.ts";

const KEY = "learner.training";
const HEARTBEAT_MS = 3000;
/** A replica that has been silent this long has died, and its training is taken over. */
const LEASE_MS = 15_000;

/** `request` tells the latest request from those before it. */
const record = trainingStatus.extend({ request: z.string(), aliveAt: z.number() });
type TrainingRecord = z.infer<typeof record>;

interface Dependencies {
  readonly bus: Pick<Bus, "records">;
  readonly logger: Logger;
  readonly pipeline: TrainingPipeline;
  readonly models: ModelRegistry;
}

/** Runs training on request. Its status is kept on the log, so that any replica can give it and a crash loses nothing. */
export class TrainingRunner {
  readonly #records: Records;
  readonly #logger: Logger;
  readonly #pipeline: TrainingPipeline;
  readonly #jobs = new CoalescedJobs((tenant) => this.#train(tenant));
  #isStopping = false;

  constructor({ bus, logger, pipeline, models }: Dependencies) {
    this.#records = bus.records;
    this.#logger = logger;
    this.#pipeline = pipeline;
    models.onOutdated((tenant) => {
      this.request(tenant).catch((error) =>
        logger.warn({ tenant }, `Training did not start: ${messageWithCauses(error)}`),
      );
    });
  }

  async request(tenant: string): Promise<TrainingStatus> {
    const fresh: TrainingRecord = { status: "training", request: randomUUID(), aliveAt: Date.now() };
    await this.#records.put(tenant, KEY, JSON.stringify(fresh));
    this.#begin(tenant);
    return { status: "training" };
  }

  async status(tenant: string): Promise<TrainingStatus> {
    const { status = "idle", problem, aliveAt = 0 } = (await this.#read(tenant))?.value ?? {};
    const isAbandoned = status === "training" && Date.now() - aliveAt > LEASE_MS;
    if (isAbandoned && !this.#jobs.isRunning(tenant)) this.#begin(tenant);
    return { status, problem };
  }

  /** The work must be interrupted by other means. Its request stays open, for the next replica that is asked. */
  stop(): Promise<void> {
    this.#isStopping = true;
    return this.#jobs.settled();
  }

  #begin(tenant: string): void {
    this.#jobs
      .run(tenant)
      .catch((error) => this.#logger.warn({ tenant }, `Training stopped: ${messageWithCauses(error)}`));
  }

  async #train(tenant: string): Promise<void> {
    const request = (await this.#read(tenant))?.value.request;
    const beat = (): void => void this.#amend(tenant, request, { aliveAt: Date.now() }).catch(() => {});
    const heartbeat = setInterval(beat, HEARTBEAT_MS);
    const problem = await this.#pipeline.run(tenant).catch((error) => {
      if (!this.#isStopping) this.#logger.error({ tenant, err: error }, "Training failed");
      return `Training failed: ${messageWithCauses(error)}`;
    });
    clearInterval(heartbeat);
    await this.#amend(tenant, request, this.#isStopping ? { aliveAt: 0 } : { status: "idle", problem });
  }

  /** Leaves the record alone once a later request has replaced it. */
  async #amend(tenant: string, request: string | undefined, change: Partial<TrainingRecord>): Promise<void> {
    for (;;) {
      const stored = await this.#read(tenant);
      if (!stored || stored.value.request !== request) return;
      const next = JSON.stringify({ ...stored.value, ...change });
      if ((await this.#records.put(tenant, KEY, next, stored.revision)) !== undefined) return;
    }
  }

  async #read(tenant: string): Promise<{ value: TrainingRecord; revision: number } | undefined> {
    const stored = await this.#records.get(tenant, KEY);
    return stored && { value: record.parse(JSON.parse(stored.value)), revision: stored.revision };
  }
}
