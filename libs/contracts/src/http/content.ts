// What servers offer beside tools: resources, resource templates and prompts.
import { z } from "zod";
import { jsonObject } from "../json.ts";
import { runView } from "./run-view.ts";

const ADDRESS_CHARS_MAX = 8192;
const SUBSCRIPTIONS_MAX = 100;

/** A resource's URI or a prompt's name. */
const address = z.string().min(1).max(ADDRESS_CHARS_MAX);

/** Each kind of list, by the member that holds it in MCP. */
export const contentKind = z.enum(["resources", "resourceTemplates", "prompts"]);
export type ContentKind = z.infer<typeof contentKind>;

/** `method` is the request that reads one item. Policy rules on it as on a tool of that name. */
export const CONTENT_KINDS = {
  resources: { list: "resources/list", key: "uri", method: "resources/read" },
  resourceTemplates: { list: "resources/templates/list", key: "uriTemplate", method: "resources/read" },
  prompts: { list: "prompts/list", key: "name", method: "prompts/get" },
} as const;

export const contentListRequest = z.strictObject({ kind: contentKind, cursor: z.string().optional() });
export type ContentListRequest = z.infer<typeof contentListRequest>;

export const contentPage = z.object({ items: z.array(jsonObject), next: z.string().optional() });
export type ContentPage = z.infer<typeof contentPage>;

export const contentReadRequest = z.union([
  z.strictObject({ uri: address }),
  z.strictObject({ prompt: address, arguments: z.record(z.string(), z.string()).optional() }),
]);
export type ContentReadRequest = z.infer<typeof contentReadRequest>;

/** The run's result is the resource's contents or the prompt, with the URIs that its server gave. */
export const contentRead = z.object({ server: z.string(), run: runView });
export type ContentRead = z.infer<typeof contentRead>;

/** The parameters of MCP's `completion/complete`. */
export const completionRequest = z.object({
  ref: z.discriminatedUnion("type", [
    z.object({ type: z.literal("ref/prompt"), name: address }),
    z.object({ type: z.literal("ref/resource"), uri: address }),
  ]),
  argument: z.object({ name: z.string(), value: z.string() }),
  context: z.object({ arguments: z.record(z.string(), z.string()).optional() }).optional(),
});
export type CompletionRequest = z.infer<typeof completionRequest>;

export const completion = z.object({
  values: z.array(z.string()),
  total: z.number().int().optional(),
  hasMore: z.boolean().optional(),
});
export type Completion = z.infer<typeof completion>;

export const subscriptions = z.strictObject({
  uris: z.array(address).max(SUBSCRIPTIONS_MAX, `A client may subscribe to ${SUBSCRIPTIONS_MAX} resources`),
});

/** A list has changed, or a resource has. `ready` opens a stream: from then on no change is missed. */
export const changeNotice = z.union([
  z.object({ kind: z.enum(["ready", "tools", "resources", "prompts"]) }),
  z.object({ kind: z.literal("updated"), uri: z.string() }),
]);
export type ChangeNotice = z.infer<typeof changeNotice>;

/** Executors broadcast each server's notices under this name, as `serverNotice`. */
export const SERVER_NOTICES = "server.notice";
export const serverNotice = z.object({ server: z.string(), notice: changeNotice });

/** An executor drops a subscription that has not been asked for again within this time. */
export const SUBSCRIPTION_LEASE_MS = 30_000;

/** A server that the caller may use. `about` is a few words, and they are the server's own. */
export const serverSummary = z.object({ name: z.string(), about: z.string(), tools: z.number() });
export type ServerSummary = z.infer<typeof serverSummary>;
