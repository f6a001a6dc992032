// What a tenant's agents may see of its servers.
import {
  callablesOf,
  CONTENT_KINDS,
  type CatalogueServer,
  type ContentKind,
  type DirectoryEntry,
  type ServerSummary,
  STD_SERVER,
} from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { withoutStyle } from "@reprise/util/tool-names";
import { exposedToolsOf } from "./exposed-tools.ts";
import { subjectsOf } from "./subjects.ts";

const ABOUT_CHARS_MAX = 70;
const SUBJECTS_MAX = 5;

const isUsable = ({ verdict }: { verdict: string }): boolean => verdict !== "deny";

export function usableTools(server: CatalogueServer): CatalogueServer["tools"] {
  return server.tools.filter(isUsable);
}

/** By name. One whose tools are not known yet counts, unless its policy denies it. */
export function usableServers(catalogue: Catalogue): CatalogueServer[] {
  return catalogue
    .filter((server) => {
      const all = callablesOf(server);
      return server.name !== STD_SERVER.name && (all.length === 0 ? !server.denied : all.some(isUsable));
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function offers({ methods = [] }: CatalogueServer, kind: ContentKind): boolean {
  return methods.some((method) => method.name === CONTENT_KINDS[kind].method && isUsable(method));
}

export function serversWith(catalogue: Catalogue, kind: ContentKind): CatalogueServer[] {
  return usableServers(catalogue).filter((server) => offers(server, kind));
}

/** Its title, if that says more than its name, and then what its tools are about. */
function fewWordsOn(server: CatalogueServer): string {
  const { title = "" } = server.about ?? {};
  const tools = usableTools(server).map(({ name }) => name);
  const parts = [
    ...(["", withoutStyle(server.name)].includes(withoutStyle(title)) ? [] : [title]),
    ...subjectsOf(server.name, tools).slice(0, SUBJECTS_MAX),
    ...(["resources", "prompts"] as const).filter((kind) => offers(server, kind)),
  ].map((part) => part.replace(/[\s\p{C}()]+/gu, " ").trim());
  const [first = "", ...rest] = new Set(parts);
  let words = first.slice(0, ABOUT_CHARS_MAX).toWellFormed();
  for (const part of rest) if (words.length + part.length < ABOUT_CHARS_MAX) words += `, ${part}`;
  return words;
}

export function summariesOf(catalogue: Catalogue): ServerSummary[] {
  return usableServers(catalogue).map((server) => ({
    name: server.name,
    about: fewWordsOn(server),
    tools: usableTools(server).length,
  }));
}

/** All that a client's list of tools is made from. */
export function directoryOf(catalogue: Catalogue): DirectoryEntry[] {
  return summariesOf(catalogue).map((server) => {
    const exposed = exposedToolsOf(catalogue, server.name);
    return exposed.length > 0 ? { ...server, exposed } : server;
  });
}
