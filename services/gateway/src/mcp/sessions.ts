import { createHmac } from "node:crypto";
import { DEFAULT_TENANT, hasRole, learnerQueries, parseRequest, type Principal } from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import type { Gateway, Session } from "@reprise/mcp";
import type { ServiceContext } from "@reprise/platform/context";
import { stateViewOf } from "@reprise/run";
import type { Discoverer } from "../discovery/discoverer.ts";
import type { LearnerLink } from "../discovery/learner-link.ts";
import { withRoleAtMost } from "../http/call-guard.ts";
import { asRefusal, FAULT } from "../http/problem.ts";
import type { QuotaKeeper } from "../quotas/quota-keeper.ts";
import { findJournal, refOf } from "../runs/find-journal.ts";
import type { Runs } from "../runs/runs.ts";

export type FormatCommand = Session["settings"]["formatCommand"];

const plainly: FormatCommand = (verb, run) => `reprise ${verb} ${run}`;

interface Parts {
  readonly runs: Runs;
  readonly journals: Journals;
  readonly discoverer: Discoverer;
  readonly learner: LearnerLink;
  readonly quotas: QuotaKeeper;
  readonly formatCommand: FormatCommand | undefined;
}

/** Gives the MCP tools the gateway in process, as HTTP would give it to the same caller. */
export class McpSessions {
  readonly #context: ServiceContext;
  readonly #parts: Parts;
  readonly #secret: Buffer;

  constructor(context: ServiceContext, parts: Parts) {
    this.#context = context;
    this.#parts = parts;
    this.#secret = createHmac("sha256", context.secretKey).update("mcp request state").digest();
  }

  /** `closing` ends the session's waits, so that a gateway which stops still gives each agent its handle. */
  of(who: Principal, closing: AbortSignal, reachedAt: string): Session {
    // The data folder's own key reaches the default tenant alone.
    const formatCommand = (who.tenant === DEFAULT_TENANT && this.#parts.formatCommand) || plainly;
    const { mcp, http } = this.#context.config;
    return {
      agent: this.#gateway(withRoleAtMost(who, "agent"), closing),
      approver: async () => (hasRole(who, "approver") ? this.#gateway(who, closing) : undefined),
      identity: `${who.tenant} ${who.id}`,
      secret: this.#secret,
      settings: { ...mcp, formatCommand, gatewayUrl: () => http.publicUrl ?? reachedAt },
    };
  }

  #gateway(who: Principal, signal: AbortSignal): Gateway {
    const { runs, journals, discoverer, learner, quotas } = this.#parts;
    const worded = <Reply>(act: () => Promise<Reply>): Promise<Reply> => this.#worded(who, act);
    const metered = <Reply>(act: () => Promise<Reply>): Promise<Reply> =>
      worded(() => quotas.admitRequest(who.tenant).then(act));
    return {
      discover: (request) => metered(() => discoverer.discover(who.tenant, request)),
      submit: (request, wait) => worded(() => runs.submit(who, request, { ...wait, signal })),
      run: (run, wait) => worded(() => runs.view(who, run, { ...wait, signal })),
      state: (run) => worded(async () => stateViewOf((await findJournal(journals, who.tenant, run)).state)),
      decide: (run, decision, answer, wait) =>
        worded(() => runs.decide(who, run, decision, answer, { ...wait, signal })),
      command: (run, command, wait) => worded(() => runs.command(who, run, command, { ...wait, signal })),
      fork: (run, request, wait) => worded(() => runs.fork(who, run, request, { ...wait, signal })),
      saveCapability: ({ run, name }) =>
        metered(() => {
          const { saveCapability } = learnerQueries;
          const request = parseRequest(
            saveCapability.request,
            { ...refOf(who.tenant, run), name },
            "arguments",
          );
          return learner.ask(saveCapability, request);
        }),
    };
  }

  /** A model is told of a refusal, and the log of a fault. */
  async #worded<Reply>({ tenant }: Principal, act: () => Promise<Reply>): Promise<Reply> {
    try {
      return await act();
    } catch (error) {
      const refusal = asRefusal(error);
      if (!refusal) this.#context.logger.error({ err: error, tenant }, "An MCP tool failed");
      throw refusal ?? new Error(FAULT);
    }
  }
}
