import { z } from "zod";
import { capability } from "./capability.ts";
import { tenantId } from "./identity.ts";
import { json, jsonObject } from "./json.ts";

const byIntent = z.object({ tenant: tenantId, intent: z.string() });

export const learnerQueries = {
  discover: {
    name: "learner.discover",
    request: byIntent.extend({ limit: z.number().int().positive() }),
    reply: z.object({
      tools: z.array(z.object({ id: z.string(), score: z.number() })),
      capabilities: z.array(capability.extend({ score: z.number() })),
    }),
  },
  /** For a run that gives only an intent. */
  match: {
    name: "learner.match",
    request: byIntent,
    reply: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("matched"), name: z.string(), args: jsonObject }),
      z.object({ kind: z.literal("unmatched"), reason: z.string(), suggestions: json }),
    ]),
  },
} as const;
