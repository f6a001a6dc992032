import { type Bus, listenForNotices, type Messenger } from "@reprise/bus";
import {
  type ChangeNotice,
  executorQueries,
  type Principal,
  RefusedError,
  SUBSCRIPTION_LEASE_MS,
} from "@reprise/contracts";
import type { Catalogue, Control } from "@reprise/control";
import type { Qualified } from "@reprise/util/content-names";
import { pause, within } from "@reprise/util/waiting";
import type { ContentLists } from "./content-lists.ts";
import { directoryOf, serversWith } from "./directory.ts";

const RENEW_MS = SUBSCRIPTION_LEASE_MS / 3;
/** How long `ready` waits for servers to take the subscriptions. */
const SUBSCRIBE_WAIT_MS = 3000;
/** Changes that come together, as from several executors, make one notice. */
const GATHER_MS = 25;
const LISTS = ["tools", "resources", "prompts"] as const;

/** What each of a client's lists takes from the catalogue. */
function basisOf(catalogue: Catalogue, list: (typeof LISTS)[number]): string {
  if (list === "tools") return JSON.stringify(directoryOf(catalogue));
  return JSON.stringify(
    serversWith(catalogue, list).map(({ name, source, status }) => [name, source, status]),
  );
}

interface Dependencies {
  readonly bus: Pick<Bus, "signals">;
  readonly control: Control;
  readonly messenger: Messenger;
  readonly lists: ContentLists;
}

/** Tells a caller when its lists change, and when the resources that it has subscribed to do. */
export class ChangeNotices {
  constructor(private readonly deps: Dependencies) {}

  /** Has the server tell of the resource's changes, for the length of one lease. */
  async subscribe(by: Principal, uri: string): Promise<void> {
    await this.#renew(by, await this.deps.lists.locate(by, "resources", uri));
  }

  /** Gives nothing now and then, so that a quiet stream can be kept alive. A slow reader gets each notice once. */
  async *follow(
    by: Principal,
    uris: readonly string[],
    signal: AbortSignal,
  ): AsyncGenerator<ChangeNotice | undefined> {
    const { bus, control } = this.deps;
    const located = new Map<string, Qualified>();
    const unsent = new Map<string, ChangeNotice>();
    let news = Promise.withResolvers<void>();
    const wake = (): void => news.resolve();
    const add = (notice: ChangeNotice): void => {
      unsent.set(JSON.stringify(notice), notice);
      wake();
    };
    let catalogue = await control.catalogue.latest(by.tenant);
    const stopListening = await listenForNotices(bus.signals, by.tenant, (server, notice) => {
      const kind = notice.kind === "prompts" ? "prompts" : "resources";
      if (!serversWith(catalogue, kind).some(({ name }) => name === server)) return;
      if (notice.kind !== "updated") return add(notice);
      for (const [uri, target] of located)
        if (target.server === server && target.own === notice.uri) add({ kind: "updated", uri });
    });
    const stopWatching = control.catalogue.onChange((tenant) => tenant === by.tenant && wake());
    const renewal = setInterval(() => {
      void this.#renewAll(by, uris, located);
      wake();
    }, RENEW_MS);
    signal.addEventListener("abort", wake);
    try {
      await within(this.#renewAll(by, uris, located), SUBSCRIBE_WAIT_MS);
      yield { kind: "ready" };
      while (!signal.aborted) {
        const before = catalogue;
        catalogue = await control.catalogue.current(by.tenant);
        for (const kind of catalogue === before ? [] : LISTS)
          if (basisOf(catalogue, kind) !== basisOf(before, kind)) add({ kind });
        const notices = [...unsent.values()];
        unsent.clear();
        yield* notices.length > 0 ? notices : [undefined];
        await news.promise;
        await pause(GATHER_MS, signal);
        news = Promise.withResolvers();
      }
    } finally {
      signal.removeEventListener("abort", wake);
      clearInterval(renewal);
      stopWatching();
      await stopListening();
    }
  }

  /** A resource whose server is missing or down is tried again at the next renewal. */
  async #renewAll(by: Principal, uris: readonly string[], located: Map<string, Qualified>): Promise<void> {
    await Promise.allSettled(
      uris.map(async (uri) => {
        const target = located.get(uri) ?? (await this.deps.lists.locate(by, "resources", uri));
        located.set(uri, target);
        await this.#renew(by, target).catch((error: unknown) => {
          if (error instanceof RefusedError && error.code === "forbidden") located.delete(uri);
        });
      }),
    );
  }

  async #renew(by: Principal, { server, own: uri }: Qualified): Promise<void> {
    await this.deps.messenger.ask(executorQueries.subscribe, { tenant: by.tenant, by, server, uri });
  }
}
