// The HTTP servers that a tenant registers for itself.
import { z } from "zod";
import { exposeList } from "../control/exposure.ts";

const TEXT_CHARS_MAX = 8192;
const HEADERS_MAX = 32;
const DISABLED_TOOLS_MAX = 1000;
const CONCURRENCY_MAX = 256;
const HOUR_MS = 3_600_000;
/** They describe the connection, which is Reprise's to manage. */
const RESERVED_HEADER = /^(host|connection|content-length|transfer-encoding|upgrade|expect)$/i;

const text = z.string().min(1).max(TEXT_CHARS_MAX);
const duration = z.number().int().positive().max(HOUR_MS);

export const HEADER_NAME_RULE = "A header's name has only letters, digits and marks such as - and _";
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, `${HEADER_NAME_RULE}, 128 at most`);

const headers = z
  .record(headerName, text.regex(/^[\t\x20-\x7e\x80-\xff]*$/, "A header is one line of Latin-1 text"))
  .refine((all) => Object.keys(all).length <= HEADERS_MAX, `Give ${HEADERS_MAX} headers at most`)
  .refine(
    (all) => !Object.keys(all).some((name) => RESERVED_HEADER.test(name)),
    "Host, Connection, Content-Length, Transfer-Encoding, Upgrade and Expect cannot be set",
  );

/** What may be shown of an entry's behaviour. The configuration file's defaults apply. */
const tuning = z.object({
  timeoutMs: duration.optional(),
  maxTimeoutMs: duration.optional(),
  startTimeoutMs: duration.optional(),
  concurrency: z.number().int().positive().max(CONCURRENCY_MAX).optional(),
  parallel: z.boolean().optional(),
  stateful: z.boolean().optional(),
  disabledTools: z.array(z.string().max(256)).max(DISABLED_TOOLS_MAX).optional(),
  expose: exposeList.optional(),
});

const oauthSettings = z
  .strictObject({
    grant: z.enum(["client_credentials", "authorization_code"]).default("client_credentials"),
    perPerson: z.boolean().optional(),
    clientId: text.optional(),
    clientSecret: text.optional(),
    clientMetadataUrl: z
      .url({ protocol: /^https$/ })
      .max(TEXT_CHARS_MAX)
      .optional(),
    scope: text.optional(),
    callbackPort: z.number().int().min(1).max(65_535).optional(),
  })
  .refine(
    ({ grant, clientId, clientSecret, perPerson }) =>
      grant !== "client_credentials" || (clientId && clientSecret && !perPerson),
    'Client credentials need "clientId" and "clientSecret", and cannot be "perPerson". For a sign-in, set "grant" to "authorization_code"',
  );

/** An entry of `mcpServers`, for HTTP alone. Its text is taken as it is: `${NAME}` stands for nothing. */
export const serverRequest = z.strictObject({
  command: z.never("Only the operator can configure a command, in the configuration file").optional(),
  type: z.enum(["http", "sse"]).optional(),
  url: z.url({ protocol: /^https?$/, error: "Expected an http:// or https:// address" }).max(TEXT_CHARS_MAX),
  headers: headers.optional(),
  oauth: oauthSettings.optional(),
  ...tuning.shape,
});
export type ServerRequest = z.input<typeof serverRequest>;

const { type, url, oauth } = serverRequest.shape;

/** What is left out stays as it is, and null removes. Headers change one by one, and `oauth` as a whole. */
export const serverChange = z.strictObject({
  url: url.optional(),
  type: type.nullable(),
  headers: z.record(headerName, z.string().nullable()).optional(),
  oauth: oauth.nullable(),
  ...Object.fromEntries(Object.entries(tuning.shape).map(([key, schema]) => [key, schema.nullable()])),
});
export type ServerChange = z.input<typeof serverChange>;

/** All that is ever shown of an entry. */
export const serverOutline = tuning.extend({
  transport: z.enum(["stdio", "http", "sse"]),
  /** A URL's origin, since its path and query may hold a key; or a command's name, without its arguments. */
  address: z.string(),
  headerNames: z.array(z.string()),
  oauth: z.boolean(),
});
export type ServerOutline = z.infer<typeof serverOutline>;

export const serverView = serverOutline.extend({
  name: z.string(),
  /** A server of the configuration file cannot be changed or removed through the API. */
  definedIn: z.enum(["file", "api"]),
  status: z.enum(["up", "down", "starting", "idle"]),
  problem: z.string().optional(),
  /** What in `expose` has no effect. */
  warnings: z.array(z.string()).optional(),
  /** How many tools it last listed. */
  tools: z.number(),
  /** Of a registered server's entry. */
  version: z.string().optional(),
});
export type ServerView = z.infer<typeof serverView>;

/** How much of the saved configuration file is not in use. */
export const configStatus = z.object({
  /** Why none of the latest save is. */
  problem: z.string().optional(),
  /** The changed keys that take effect only at a restart. */
  restartKeys: z.array(z.string()),
});
export type ConfigStatus = z.infer<typeof configStatus>;

export const serverListing = z.object({
  servers: z.array(serverView),
  /** Only for the tenant that owns the configuration file. */
  configuration: configStatus.optional(),
});
export type ServerListing = z.infer<typeof serverListing>;

export const resealReport = z.object({
  /** How many secrets were encrypted anew. */
  resealed: z.number(),
  /** How many were under the first key already. */
  current: z.number(),
  /** Those that no key opens. */
  unreadable: z.array(z.object({ tenant: z.string(), server: z.string() })),
});
export type ResealReport = z.infer<typeof resealReport>;
