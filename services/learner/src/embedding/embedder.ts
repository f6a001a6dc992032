import type { Config, EmbeddingSettings } from "@reprise/config";
import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { IdleTimer } from "../jobs/idle-timer.ts";
import { WorkerClient } from "../jobs/worker-client.ts";
import type { Encoder } from "./encoder.ts";
import { endpointEncoder } from "./endpoint-encoder.ts";
import { fetchModel } from "./model-cache.ts";
import {
  embeddingSettings,
  MINILM_THRESHOLDS,
  type ModelProfile,
  profileOf,
  type Thresholds,
} from "./model-profile.ts";
import { unit } from "./vectors.ts";

const TEXT_CHARS_MAX = 2000;
const RETRY_AFTER_MS = 30_000;

export type Priority = "query" | "bulk";

/** Gives sentence embeddings when a model can be had, and says why not when none can. The model is loaded only while it is in use. */
export class Embedder {
  /** The id under which this model's vectors are stored. */
  readonly model: string;
  readonly thresholds: Thresholds;
  /** Why there are no vectors at present. */
  problem: string | undefined;

  readonly #source: { settings: EmbeddingSettings; profile: ModelProfile } | undefined;
  readonly #logger: Logger;
  readonly #stopping = new AbortController();
  readonly #waiting: Record<Priority, (() => void)[]> = { query: [], bulk: [] };
  readonly #idle = new IdleTimer(() => void this.#close());
  #encoder: Promise<Encoder> | undefined;
  #hasAnswered = false;
  #isBusy = false;
  #retryAt = 0;

  constructor({ learning, file, logger }: Pick<Config, "learning" | "file"> & { logger: Logger }) {
    const settings = embeddingSettings({ learning, file });
    this.#source = settings === "off" ? undefined : { settings, profile: profileOf(settings) };
    this.#logger = logger;
    this.model = this.#source?.profile.id ?? "none";
    this.thresholds = this.#source?.profile.thresholds ?? MINILM_THRESHOLDS;
    if (!this.#source) this.problem = "Embeddings are turned off (learning.embeddings).";
  }

  /** False when embeddings are off, and for a while after a failure. */
  get isWorthTrying(): boolean {
    return this.#source !== undefined && !this.#stopping.signal.aborted && Date.now() >= this.#retryAt;
  }

  /** Whether `embed` would first have to load a local model. */
  get isCold(): boolean {
    return this.#source?.settings.url === undefined && !this.#hasAnswered;
  }

  /** Unit vectors in the order of the texts, or nothing when there is no model to be had. */
  embed(texts: readonly string[], priority: Priority): Promise<Float32Array[] | undefined> {
    return this.#idle.during(() => this.#embed(texts, priority));
  }

  async #embed(texts: readonly string[], priority: Priority): Promise<Float32Array[] | undefined> {
    if (!this.#source || !this.isWorthTrying) return undefined;
    const { settings, profile } = this.#source;
    const opening = (this.#encoder ??= this.#open(settings, profile));
    try {
      const encoder = await opening;
      const inputs = texts.map((text) => text.slice(0, TEXT_CHARS_MAX).toWellFormed() || " ");
      const vectors: Float32Array[] = [];
      for (let start = 0; start < inputs.length; start += encoder.batchSize) {
        const encode = (): Promise<Float32Array[]> =>
          encoder.encode(inputs.slice(start, start + encoder.batchSize));
        const skipsQueue = encoder.isConcurrent && priority === "query";
        vectors.push(...(await (skipsQueue ? encode() : this.#inTurn(priority, encode))).map(unit));
      }
      this.problem = undefined;
      this.#hasAnswered = true;
      return vectors;
    } catch (error) {
      if (this.#encoder === opening && !this.#stopping.signal.aborted) {
        this.problem = `The embedding model ${profile.name} is not available: ${messageWithCauses(error)}.`;
        this.#logger.warn(`${this.problem} Discovery is lexical until it is.`);
        this.#retryAt = Date.now() + RETRY_AFTER_MS;
        await this.#close();
      }
      return undefined;
    }
  }

  /** Ends the pause that follows a failure. */
  retryNow(): void {
    this.#retryAt = 0;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#close();
  }

  async #open(settings: EmbeddingSettings, { name, pooling }: ModelProfile): Promise<Encoder> {
    const { signal } = this.#stopping;
    if (settings.url !== undefined) return endpointEncoder({ ...settings, url: settings.url }, signal);
    const onProgress = (message: string): void => {
      this.problem = `${message}.`;
      this.#logger.info(message);
    };
    const folder = settings.folder ? name : await fetchModel(name, { env: process.env, signal, onProgress });
    const args = [JSON.stringify({ folder, pooling })];
    const worker = new WorkerClient<string, Float32Array>("embedder.js", { args });
    return {
      batchSize: 1,
      isConcurrent: false,
      encode: (texts) => Promise.all(texts.map((text) => worker.ask(text))),
      close: () => worker.terminate(),
    };
  }

  async #close(): Promise<void> {
    const opening = this.#encoder;
    this.#encoder = undefined;
    this.#hasAnswered = false;
    await (await opening?.catch(() => undefined))?.close();
  }

  async #inTurn<Result>(priority: Priority, work: () => Promise<Result>): Promise<Result> {
    if (this.#isBusy) await new Promise<void>((resolve) => this.#waiting[priority].push(resolve));
    this.#isBusy = true;
    try {
      return await work();
    } finally {
      const next = this.#waiting.query.shift() ?? this.#waiting.bulk.shift();
      if (next) next();
      else this.#isBusy = false;
    }
  }
}
