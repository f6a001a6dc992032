// What may be shown of a server. Nothing here can hold a secret.
import { basename } from "node:path";
import type { ServerEntry } from "@reprise/config";
import {
  type CatalogueServer,
  type ServerOutline,
  type ServerView,
  unmatchedExposures,
} from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { nameClashesOf } from "../content/exposed-tools.ts";

export function outlineOf(entry: ServerEntry): ServerOutline {
  const { transport, timeoutMs, maxTimeoutMs, startTimeoutMs, concurrency, parallel, stateful } = entry;
  const way =
    entry.transport === "stdio"
      ? // People write a whole command line there by mistake.
        { address: basename(entry.command).split(/\s/, 1).join(), headerNames: [], oauth: false }
      : {
          address: new URL(entry.url).origin,
          headerNames: Object.keys(entry.headers),
          oauth: entry.oauth !== undefined,
        };
  const tuning = { timeoutMs, maxTimeoutMs, startTimeoutMs, concurrency, parallel, stateful };
  return { transport, ...way, ...tuning, disabledTools: entry.disabledTools, expose: entry.expose };
}

/** Nothing is known of a server that has not listed its tools. */
export function withWarnings(view: ServerView, catalogue: Catalogue): ServerView {
  if (view.status !== "up" && view.status !== "idle") return view;
  const tools = catalogue.find(({ name }) => name === view.name)?.tools ?? [];
  const warnings = [...unmatchedExposures(view.expose, tools), ...nameClashesOf(catalogue, view.name)];
  return warnings.length > 0 ? { ...view, warnings } : view;
}

/** With `version`, what the catalogue says of another version of the entry does not count. */
export function healthOf(
  listed: CatalogueServer | undefined,
  version?: string,
): Pick<ServerView, "status" | "problem" | "tools"> {
  const isStale = version !== undefined && (listed?.source ?? version) !== version;
  if (!listed || listed.starting || isStale) return { status: "starting", tools: 0 };
  return {
    status: listed.idle ? "idle" : listed.status,
    problem: listed.problem,
    tools: listed.tools.length,
  };
}
