import { z } from "zod";
import { jsonObject } from "./json.ts";

export const effect = z.enum(["read", "idempotent", "write"]);
export type Effect = z.infer<typeof effect>;

/** What policy says about a call: send it, ask a person first, or refuse it. */
export const verdict = z.enum(["allow", "ask", "deny"]);
export type Verdict = z.infer<typeof verdict>;

/** A tool as other services see it. `effect` and `verdict` are previews: the executor decides again at each call. */
export const catalogueTool = z.object({
  /** `server:name` */
  id: z.string(),
  server: z.string(),
  name: z.string(),
  description: z.string(),
  inputSchema: jsonObject,
  outputSchema: jsonObject.optional(),
  effect,
  verdict,
  /** Of the description and schemas, so that a change is noticed. */
  digest: z.string(),
});
export type CatalogueTool = z.infer<typeof catalogueTool>;

export const catalogueServer = z.object({
  name: z.string(),
  /** A server that is down keeps the tools that it last listed. */
  status: z.enum(["up", "down"]),
  problem: z.string().optional(),
  /** Whether its reads may be fetched early. */
  parallel: z.boolean(),
  tools: z.array(catalogueTool),
});
export type CatalogueServer = z.infer<typeof catalogueServer>;
