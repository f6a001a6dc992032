import { isDeepStrictEqual } from "node:util";
import type { Config } from "@reprise/config";
import type { ConfigStatus } from "@reprise/contracts";

const LIVE_KEYS = ["mcpServers", "permissions"] as const;
export type LiveSections = Pick<Config, (typeof LIVE_KEYS)[number]>;

function liveSectionsOf({ mcpServers, permissions }: Config): LiveSections {
  return { mcpServers, permissions };
}

/** The sections of the configuration that follow its file while the process runs. */
export class LiveConfig {
  readonly #atStart: Config;
  readonly #listeners = new Set<() => void>();
  #current: LiveSections;
  #status: ConfigStatus = { restartKeys: [] };

  constructor(atStart: Config) {
    this.#atStart = atStart;
    this.#current = liveSectionsOf(atStart);
  }

  /** The same object until one of the sections changes. */
  get current(): LiveSections {
    return this.#current;
  }

  /** How much of the saved file is not in use. */
  get status(): ConfigStatus {
    return this.#status;
  }

  /** Gives a function that stops listening. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  apply(saved: Config): void {
    const keys = new Set(Object.keys({ ...this.#atStart, ...saved }) as (keyof Config)[]);
    const restartKeys = [...keys.difference(new Set(LIVE_KEYS))].filter(
      (key) => !isDeepStrictEqual(saved[key], this.#atStart[key]),
    );
    this.#status = { restartKeys };
    const sections = liveSectionsOf(saved);
    if (isDeepStrictEqual(sections, this.#current)) return;
    this.#current = sections;
    for (const listener of this.#listeners) listener();
  }

  refuse(problem: string): void {
    this.#status = { ...this.#status, problem };
  }
}
