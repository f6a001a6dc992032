import { createHmac } from "node:crypto";
import type { Bus } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type ChangeNotice,
  DEFAULT_TENANT,
  hasRole,
  learnerQueries,
  parseRequest,
  type Principal,
} from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import type { Approver, GatewayApi, HttpSession, McpSession } from "@reprise/mcp";
import type { Logger } from "@reprise/platform/logging";
import { stateViewOf } from "@reprise/run";
import { withRoleAtMost } from "../access/permissions.ts";
import type { ChangeNotices } from "../content/change-notices.ts";
import type { ContentLists } from "../content/content-lists.ts";
import type { Content } from "../content/content.ts";
import type { ProgressFeed } from "../content/progress-feed.ts";
import type { ToolCalls } from "../content/tool-calls.ts";
import type { Discoverer } from "../discovery/discoverer.ts";
import type { LearnerClient } from "../learning/learner-client.ts";
import type { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { asRefusal, INTERNAL_ERROR } from "../routing/refusals.ts";
import { findJournal, refOf } from "../runs/find-journal.ts";
import type { Previews } from "../runs/previews.ts";
import type { RecentSearches } from "../runs/recent-searches.ts";
import type { Runs } from "../runs/runs.ts";
import { StoredSubscriptions } from "./stored-subscriptions.ts";

export type FormatCommand = McpSession["settings"]["formatCommand"];

export const plainCommand: FormatCommand = (verb, run) => `reprise ${verb} ${run}`;

interface Dependencies extends Pick<Config, "mcp" | "http"> {
  readonly logger: Logger;
  readonly sessionKey: Buffer;
  readonly bus: Bus;
  readonly lists: ContentLists;
  readonly content: Content;
  readonly changes: ChangeNotices;
  readonly calls: ToolCalls;
  readonly feed: ProgressFeed;
  readonly runs: Runs;
  readonly previews: Previews;
  readonly journals: Journals;
  readonly discoverer: Discoverer;
  readonly searches: RecentSearches;
  readonly learner: LearnerClient;
  readonly quotas: QuotaEnforcer;
  readonly formatCommand: FormatCommand;
}

/** Gives the MCP tools the gateway in process, as HTTP would give it to the same caller. */
export class McpSessions {
  readonly #secret: Buffer;

  constructor(private readonly deps: Dependencies) {
    this.#secret = createHmac("sha256", deps.sessionKey).update("mcp request state").digest();
  }

  /** `closing` ends the session's waits, so that a gateway which stops still gives each agent its handle. */
  of(who: Principal, closing: AbortSignal, reachedAt: string, sessionId: string | undefined): HttpSession {
    // The data folder's own key reaches the default tenant alone.
    const formatCommand = who.tenant === DEFAULT_TENANT ? this.deps.formatCommand : plainCommand;
    const { mcp, http } = this.deps;
    const agent = this.#gateway(withRoleAtMost(who, "agent"), closing);
    return {
      agent,
      servers: agent.directory,
      subscriptions: new StoredSubscriptions(this.deps.bus, who, sessionId),
      approver: async () => (hasRole(who, "approver") ? this.#approver(who, closing) : undefined),
      identity: `${who.tenant} ${who.id}`,
      secret: this.#secret,
      settings: { ...mcp, formatCommand, gatewayUrl: () => http.publicUrl ?? reachedAt },
    };
  }

  #approver(who: Principal, signal: AbortSignal): Approver {
    return {
      decide: this.#gateway(who, signal).decide,
      preview: (run, decision) => this.#guarded(who, () => this.deps.previews.ofDecision(who, run, decision)),
    };
  }

  #gateway(who: Principal, signal: AbortSignal): GatewayApi {
    const { runs, previews, journals, discoverer, learner, quotas, lists, content, changes } = this.deps;
    const { calls, feed, searches } = this.deps;
    const guarded = <Reply>(act: () => Promise<Reply>): Promise<Reply> => this.#guarded(who, act);
    const metered = <Reply>(act: () => Promise<Reply>): Promise<Reply> =>
      guarded(() => quotas.admitRequest(who.tenant).then(act));
    return {
      discover: (request) =>
        metered(() =>
          searches.noting(who, request.intent, (afterRun) =>
            discoverer.discover(who.tenant, request, afterRun),
          ),
        ),
      submit: (request, wait) => guarded(() => runs.submit(who, request, { ...wait, signal })),
      callExposed: (request, wait) => guarded(() => calls.call(who, request, { ...wait, signal })),
      collect: (run, wait) => guarded(() => calls.collect(who, run, { ...wait, signal })),
      progress: (request, ending) => feed.follow(who, request, ending),
      dryRun: (request) => guarded(() => previews.dryRun(who, request)),
      run: (run, wait) => guarded(() => runs.view(who, run, { ...wait, signal })),
      state: (run) => guarded(async () => stateViewOf((await findJournal(journals, who.tenant, run)).state)),
      decide: (run, decision, answer, wait) =>
        guarded(() => runs.decide(who, run, decision, answer, { ...wait, signal })),
      command: (run, command, wait) => guarded(() => runs.command(who, run, command, { ...wait, signal })),
      fork: (run, request, wait) => guarded(() => runs.fork(who, run, request, { ...wait, signal })),
      directory: () => guarded(() => lists.directory(who)),
      listContent: (request) => metered(() => lists.page(who, request)),
      readContent: (request, wait) => guarded(() => content.read(who, request, { ...wait, signal })),
      complete: (request) => metered(() => content.complete(who, request)),
      subscribe: (uri) => metered(() => changes.subscribe(who, uri)),
      notices: (uris, ending) => this.#notices(who, uris, ending),
      saveCapability: ({ run, name, intent }) =>
        metered(() => {
          const { saveCapability } = learnerQueries;
          const request = parseRequest(
            saveCapability.request,
            { ...refOf(who.tenant, run), name, intent },
            "arguments",
          );
          return learner.ask(saveCapability, request);
        }),
    };
  }

  async *#notices(
    who: Principal,
    uris: readonly string[],
    signal: AbortSignal,
  ): AsyncGenerator<ChangeNotice> {
    await this.deps.quotas.admitRequest(who.tenant);
    for await (const notice of this.deps.changes.follow(who, uris, signal)) if (notice) yield notice;
  }

  /** A model is told of a refusal, and the log of a fault. */
  async #guarded<Reply>({ tenant }: Principal, act: () => Promise<Reply>): Promise<Reply> {
    try {
      return await act();
    } catch (error) {
      const refusal = asRefusal(error);
      if (!refusal) this.deps.logger.error({ err: error, tenant }, "An MCP tool failed");
      throw refusal ?? new Error(INTERNAL_ERROR);
    }
  }
}
