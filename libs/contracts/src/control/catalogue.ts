import { z } from "zod";
import { jsonObject } from "../json.ts";
import { STD_CONTENT_TOOLS } from "./content-tools.ts";
import { exposure } from "./exposure.ts";

export const effect = z.enum(["read", "idempotent", "write"]);
export type Effect = z.infer<typeof effect>;

/** What policy says about a call: send it, ask a person first, or refuse it. */
export const verdict = z.enum(["allow", "ask", "deny"]);
export type Verdict = z.infer<typeof verdict>;

/** What a tool's hints say that it does, from the mildest to the most dangerous. */
export const claim = z.enum(["reads", "adds", "nothing", "writes", "destroys"]);
export type Claim = z.infer<typeof claim>;

/** A permission that rests on a tool's definition: its server's `readOnlyHint`, or what an approver had remembered. */
export const permission = z.enum(["read_hint", "always_allow", "read_only", "saved_rules"]);
export type Permission = z.infer<typeof permission>;

/** A tool as other services see it. `effect` and `verdict` are previews: the executor decides again at each call. */
const catalogueTool = z.object({
  /** `server:name` */
  id: z.string(),
  server: z.string(),
  name: z.string(),
  description: z.string(),
  inputSchema: jsonObject,
  outputSchema: jsonObject.optional(),
  effect,
  verdict,
  /** Rules on its arguments decide each call, so `verdict` is `ask`, and means that it may. */
  conditional: z.boolean().optional(),
  /** The effect that the server claims, kept so that a new policy can be applied without asking the server again. */
  hint: effect.optional(),
  /** Its server says outright that it changes something, rather than saying nothing. */
  declaresWrite: z.boolean().optional(),
  /** As its server gives it. */
  destructiveHint: z.boolean().optional(),
  /** The permissions that do not apply, because the tool has changed, until a person accepts it as it is now. */
  awaitingReview: z.array(permission).optional(),
  /** It stands for the MCP request of its name, such as `resources/read`, and is no tool of the server's. */
  isMethod: z.boolean().optional(),
  /** Present if MCP clients see it directly. Only then are its title and annotations kept. */
  exposure: exposure.optional(),
  title: z.string().optional(),
  annotations: jsonObject.optional(),
  /** Of the description and schemas, so that a change is noticed. */
  digest: z.string(),
});
export type CatalogueTool = z.infer<typeof catalogueTool>;

/** What a server says of itself. */
const serverAbout = z.object({
  title: z.string().optional(),
  instructions: z.string().optional(),
  capabilities: z.object({
    resources: z.boolean(),
    subscriptions: z.boolean(),
    prompts: z.boolean(),
    completions: z.boolean(),
  }),
});
export type ServerAbout = z.infer<typeof serverAbout>;

export const catalogueServer = z.object({
  name: z.string(),
  /** A server that is down keeps the tools that it last listed. */
  status: z.enum(["up", "down"]),
  problem: z.string().optional(),
  /** It is down only because its first listing has not ended, so any tool may yet turn out to exist. */
  starting: z.boolean().optional(),
  /** It is up, but has no process until it is next called. */
  idle: z.boolean().optional(),
  /** Whether its reads may be fetched early. */
  parallel: z.boolean(),
  /** A keyed digest of the entry that was listed, so that a changed entry is never served another's tools. */
  source: z.string().optional(),
  /** Each person signs in to it as themselves. It may list no tools until the first has. */
  perPerson: z.boolean().optional(),
  /** Its policy denies whatever has no entry of its own. */
  denied: z.boolean().optional(),
  about: serverAbout.optional(),
  tools: z.array(catalogueTool),
  /** The requests that read its resources and prompts, under its policy. */
  methods: z.array(catalogueTool).optional(),
  /** Names the tools that await review, as they are defined now. Accepting them takes it. */
  reviewVersion: z.string().optional(),
});
export type CatalogueServer = z.infer<typeof catalogueServer>;

/** All that a run can call on the server. */
export function callablesOf({ tools, methods = [] }: CatalogueServer): CatalogueTool[] {
  return [...tools, ...methods];
}

/** The built-in server, which every tenant has. */
export const STD_SERVER: CatalogueServer = {
  name: "std",
  status: "up",
  parallel: true,
  tools: [
    {
      id: "std:cap_list",
      server: "std",
      name: "cap_list",
      description: "List the stored capabilities, with the intent and parameters of each.",
      inputSchema: { type: "object", properties: {} },
      outputSchema: {
        type: "array",
        items: {
          type: "object",
          properties: {
            name: { type: "string" },
            version: { type: "integer" },
            intent: { type: "string" },
            status: { enum: ["active", "degraded"] },
            tools: { type: "array", items: { type: "string" } },
            parameters: {
              type: "array",
              items: {
                type: "object",
                properties: { name: { type: "string" }, type: { type: "string" }, default: {} },
                required: ["name", "type"],
              },
            },
          },
          required: ["name", "version", "intent", "status", "tools", "parameters"],
        },
      },
      effect: "read",
      verdict: "allow",
      digest: "std:cap_list@1",
    },
    {
      id: "std:cap_code",
      server: "std",
      name: "cap_code",
      description: "Give the source code of a stored capability.",
      inputSchema: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
      outputSchema: { type: "string" },
      effect: "read",
      verdict: "allow",
      digest: "std:cap_code@1",
    },
    {
      id: "std:run_result",
      server: "std",
      name: "run_result",
      description: "Give the whole result of an earlier, completed run, by the run's id.",
      inputSchema: { type: "object", properties: { run: { type: "string" } }, required: ["run"] },
      // Declared, so that one run's result is never taken for the shape of another's.
      outputSchema: {},
      effect: "read",
      verdict: "allow",
      digest: "std:run_result@1",
    },
    ...STD_CONTENT_TOOLS,
  ],
};
