import type { CatalogueServer, CatalogueTool } from "@reprise/contracts";
import {
  claimOf,
  type Control,
  decideListing,
  type ToolHints,
  type SeenTools,
  type ListedToolDigest,
} from "@reprise/control";

/** Keeps on the log what one tenant's servers list. No tool is ruled on before its listing is there. */
export class ListingRecorder {
  readonly #view: Control["seenTools"];
  readonly #tenant: string;
  readonly #waiting: ((seen: SeenTools) => ReturnType<typeof decideListing>)[] = [];
  #writing: Promise<void> | undefined;

  constructor(control: Control, tenant: string) {
    this.#view = control.seenTools;
    this.#tenant = tenant;
  }

  get isBehind(): boolean {
    return this.#waiting.length > 0;
  }

  addListed(server: string, tools: readonly (ToolHints & Pick<CatalogueTool, "name" | "digest">)[]): void {
    const listed = tools.map((tool) => ({ name: tool.name, digest: tool.digest, claim: claimOf(tool) }));
    this.#waiting.push((seen) => decideListing(seen, server, listed, Date.now()));
  }

  /** A catalogue that was stored before listings were kept counts as the first sight of its tools. */
  addStored({ name: server, tools }: CatalogueServer): void {
    this.#waiting.push((seen) => {
      const unseen = tools
        .filter(({ name }) => !seen.get(server)?.has(name))
        .map(({ name, digest, hint }): ListedToolDigest => ({
          name,
          digest,
          claim: hint === "read" ? "reads" : undefined,
        }));
      return decideListing(seen, server, unseen, Date.now());
    });
  }

  /** What cannot be written stays, for the next call. */
  async seen(): Promise<SeenTools> {
    if (this.isBehind) await (this.#writing ??= this.#write().finally(() => (this.#writing = undefined)));
    return this.#view.current(this.#tenant);
  }

  async #write(): Promise<void> {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      await this.#view.update(this.#tenant, next);
      this.#waiting.shift();
    }
  }
}
