import { announce, type Bus, type Messenger } from "@reprise/bus";
import {
  type CatalogueServer,
  CONTENT_KINDS,
  type ContentKind,
  type ContentListRequest,
  type ContentPage,
  type DirectoryEntry,
  executorQueries,
  type Principal,
  RefusedError,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import {
  fitsTemplate,
  parsePrompt,
  parseUri,
  type Qualified,
  qualifyPrompt,
  qualifyUri,
} from "@reprise/util/content-names";
import { type JsonObject, tryParseJson } from "@reprise/util/json";
import { within } from "@reprise/util/waiting";
import { z } from "zod";
import { directoryOf, serversWith } from "./directory.ts";

const PAGE_ITEMS_MAX = 500;
const PAGE_CHARS_MAX = 1024 * 1024;
/** A server that takes longer is left out, and clients are told to list again once it has answered. */
const LIST_WAIT_MS = 3000;
/** How long such an answer is kept for them. */
const LATE_LIST_MS = 30_000;

/** The server and the index of a page's first item. */
const position = z.tuple([z.string(), z.number().int().nonnegative()]);

function positionOf(cursor: string | undefined): z.infer<typeof position> {
  if (!cursor) return ["", 0];
  const parsed = position.safeParse(tryParseJson(Buffer.from(cursor, "base64url").toString()));
  if (!parsed.success) throw new RefusedError("invalid_request", "The cursor is not one that a list gave.");
  return parsed.data;
}

const qualifierOf = (kind: ContentKind) => (kind === "prompts" ? qualifyPrompt : qualifyUri);

interface Dependencies {
  readonly bus: Pick<Bus, "signals">;
  readonly control: Control;
  readonly messenger: Messenger;
  readonly logger: Logger;
}

/** Merges the lists of a tenant's servers, and finds the server that a URI or a prompt's name belongs to. */
export class ContentLists {
  /** The answers that came too late, or have yet to come. */
  readonly #late = new Map<string, Promise<JsonObject[] | undefined>>();

  constructor(private readonly deps: Dependencies) {}

  async directory({ tenant }: Principal): Promise<DirectoryEntry[]> {
    return directoryOf(await this.deps.control.catalogue.latest(tenant));
  }

  async page(by: Principal, { kind, cursor }: ContentListRequest): Promise<ContentPage> {
    const [first, skipped] = positionOf(cursor);
    const servers = (await this.#servers(by, kind)).filter(({ name }) => name >= first);
    const lists = servers.map(({ name }) => ({ name, listed: this.#listInTime(by, name, kind) }));
    const { key } = CONTENT_KINDS[kind];
    const items: JsonObject[] = [];
    let chars = 0;
    for (const { name, listed } of lists) {
      for (const [index, item] of (await listed).entries()) {
        if (name === first && index < skipped) continue;
        if (items.length === PAGE_ITEMS_MAX || chars > PAGE_CHARS_MAX)
          return { items, next: Buffer.from(JSON.stringify([name, index])).toString("base64url") };
        items.push({ ...item, [key]: qualifierOf(kind)(name, item[key] as string) });
        chars += JSON.stringify(item).length;
      }
    }
    return { items };
  }

  /** Takes an address as it was listed, or as its server has it if no other has the same. */
  async locate(by: Principal, kind: "resources" | "prompts", address: string): Promise<Qualified> {
    const names = (await this.#servers(by, kind)).map(({ name }) => name);
    const qualified = kind === "prompts" ? parsePrompt(address) : parseUri(address);
    if (qualified && names.includes(qualified.server)) return qualified;
    const isForAnother = qualified && kind === "resources";
    const [server, ...rivals] = isForAnother ? [] : await this.#owners(by, names, kind, address);
    const what = `${kind === "prompts" ? "prompt" : "resource"} ${JSON.stringify(address)}`;
    if (server === undefined) throw new RefusedError("not_found", `There is no ${what}.`);
    if (rivals.length === 0) return { server, own: address };
    const choices = [server, ...rivals].map((name) => qualifierOf(kind)(name, address)).join(" or ");
    throw new RefusedError("invalid_request", `Several servers have the ${what}. Ask for ${choices}.`);
  }

  async #owners(by: Principal, names: string[], kind: ContentKind, address: string): Promise<string[]> {
    // A server may have more than it lists.
    if (names.length === 1) return names;
    const having = async (list: ContentKind, fits: (listed: string) => boolean): Promise<string[]> => {
      const lists = await Promise.all(names.map((name) => this.#listInTime(by, name, list)));
      const { key } = CONTENT_KINDS[list];
      return names.filter((_, index) => lists[index]?.some((item) => fits(item[key] as string)));
    };
    const listing = await having(kind, (listed) => listed === address);
    if (listing.length > 0 || kind === "prompts") return listing;
    return having("resourceTemplates", (template) => template === address || fitsTemplate(template, address));
  }

  async #servers({ tenant }: Principal, kind: ContentKind): Promise<CatalogueServer[]> {
    return serversWith(await this.deps.control.catalogue.latest(tenant), kind);
  }

  /** Never rejects: a server that fails or is slow has nothing. */
  async #listInTime(by: Principal, server: string, kind: ContentKind): Promise<JsonObject[]> {
    const { tenant } = by;
    const key = JSON.stringify([tenant, by.id, server, kind]);
    const listing = this.#late.get(key) ?? this.#list(by, server, kind);
    const inTime = await within(
      listing.then((items) => items ?? []),
      LIST_WAIT_MS,
    );
    if (inTime || this.#late.has(key)) return inTime ?? [];
    this.#late.set(key, listing);
    void listing.then((items) => {
      setTimeout(() => this.#late.delete(key), items ? LATE_LIST_MS : 0).unref();
      const changed = kind === "prompts" ? kind : "resources";
      if (items?.length) announce(this.deps.bus.signals, tenant, server, { kind: changed });
    });
    return [];
  }

  async #list(by: Principal, server: string, kind: ContentKind): Promise<JsonObject[] | undefined> {
    const { tenant } = by;
    try {
      return (await this.deps.messenger.ask(executorQueries.listContent, { tenant, by, server, kind })).items;
    } catch (err) {
      this.deps.logger.warn({ err, tenant, server }, `The server's ${kind} could not be listed.`);
      return undefined;
    }
  }
}
