// What the agent asks of the gateway, so that a model's searches and runs take the same way as any caller's.
import { z } from "zod";
import { discoverRequest, discovery, runRequest } from "../../http/api.ts";
import { runView } from "../../http/run-view.ts";
import { principal, runId, tenantId } from "../../identity.ts";
import { conversationId } from "../chat.ts";

export const gatewayQueries = {
  discover: {
    name: "gateway.discover",
    request: z.object({ tenant: tenantId, request: discoverRequest }),
    reply: discovery,
  },
  submit: {
    name: "gateway.submit",
    request: z.object({
      tenant: tenantId,
      conversation: conversationId,
      by: principal,
      idempotencyKey: z.string(),
      request: runRequest,
    }),
    reply: z.object({ run: runId }),
  },
  /** Counts a question to a model against the tenant's request rate, and refuses one that is over it. */
  admit: { name: "gateway.admit", request: z.object({ tenant: tenantId }), reply: z.object({}) },
  failureHints: {
    name: "gateway.failure-hints",
    request: z.object({ tenant: tenantId, run: runId, by: principal }),
    reply: runView.pick({ shapes: true, diagnostics: true }),
  },
} as const;
