import { type CatalogueEvent, catalogueServer } from "@reprise/contracts";
import type { Catalogue, Control } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import { sameJson } from "@reprise/util/json";
import type { ResolvedServer } from "./server-tools.ts";

const RETRY_MS = 1000;

interface Dependencies {
  readonly control: Control;
  readonly logger: Logger;
}

/** The event that brings the catalogue's entry for `name` in line, if it is not already. */
function catalogueChange(
  catalogue: Catalogue,
  name: string,
  ours: ResolvedServer | undefined,
): CatalogueEvent | undefined {
  const stored = catalogue.find((server) => server.name === name);
  if (!ours) return stored && { type: "server.removed", name };
  const methods = ours.tools.filter(({ isMethod }) => isMethod);
  const tools = ours.tools.filter(({ isMethod }) => !isMethod);
  const server = catalogueServer.parse({ ...ours, tools, ...(methods.length > 0 && { methods }) });
  // A replica that has never reached the server has nothing to add to the word of one that has.
  if (
    server.status === "down" &&
    server.tools.length === 0 &&
    stored?.source === server.source &&
    stored?.tools.length
  )
    return undefined;
  return sameJson(stored, server) ? undefined : { type: "server.listed", server };
}

/**
 * Writes what this executor sees to one tenant's catalogue. It speaks only when its own view has changed, never in
 * answer to another's entry, so replicas that disagree do not fight.
 */
export class CataloguePublisher {
  readonly #dependencies: Dependencies;
  readonly #tenant: string;
  readonly #viewOf: (name: string) => Promise<ResolvedServer | undefined>;
  readonly #changed = new Set<string>();
  #writing: Promise<void> = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(
    dependencies: Dependencies,
    tenant: string,
    viewOf: (name: string) => Promise<ResolvedServer | undefined>,
  ) {
    this.#dependencies = dependencies;
    this.#tenant = tenant;
    this.#viewOf = viewOf;
  }

  /** Never rejects. What cannot be written now is tried again. */
  publish(names: Iterable<string>): Promise<void> {
    for (const name of names) this.#changed.add(name);
    return (this.#writing = this.#writing.then(() => this.#write()));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#writing;
    clearTimeout(this.#retry);
  }

  async #write(): Promise<void> {
    for (const name of this.#changed) {
      if (this.#isClosed) return;
      this.#changed.delete(name);
      try {
        const ours = await this.#viewOf(name);
        await this.#dependencies.control.catalogue.update(this.#tenant, (catalogue) =>
          catalogueChange(catalogue, name, ours),
        );
      } catch (error) {
        this.#dependencies.logger.warn(
          { tenant: this.#tenant, server: name, err: error },
          "The catalogue could not be written.",
        );
        this.#changed.add(name);
        clearTimeout(this.#retry);
        this.#retry = setTimeout(() => void this.publish([]), RETRY_MS).unref();
        return;
      }
    }
  }
}
