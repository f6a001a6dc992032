// All that a run needs from the upstream servers and the policy over them.
import type { ServerEntry } from "@reprise/config";
import type {
  ServerAbout,
  CatalogueTool,
  CallQuestion,
  RunRef,
  ToolProgress,
  Verdict,
} from "@reprise/contracts";
import type { ToolRules } from "@reprise/rules";
import type { CallResult, Upstream } from "@reprise/upstream";
import type { Json, JsonObject } from "@reprise/util/json";
import type { Lookup } from "@reprise/util/tool-names";
import type { ServerUpstreams } from "./server-upstreams.ts";

/** A tool under the policy as it is now. */
export interface ResolvedTool extends CatalogueTool {
  /** Whose server wrote its schema. Absent for a built-in tool. */
  readonly tenant?: string;
  /** Whether its reads may be fetched early. Never so on a stateful server. */
  readonly parallel: boolean;
  readonly stateful: boolean;
  /** Each person calls it with a sign-in of their own. */
  readonly perPerson?: boolean;
  /** Present if the verdict on a call depends on its arguments. */
  readonly rules?: ToolRules;
  /** Differs for each entry of its server, whose credentials may be another account's. A kept result depends on it. */
  readonly source?: string;
  /** How old a parked result may be, if the operator said that it may outlive a wait. */
  readonly staleOkMs?: number;
  /** How long a result may answer the same call again. Only ever set for a read. */
  readonly cacheTtlMs?: number;
  /** The ids of the tools whose calls void its cached results. */
  readonly invalidationTriggers?: readonly string[];
}

export interface ToolRequest extends RunRef {
  readonly tool: string;
  /** Whose sign-in it uses. A call to a `perPerson` tool is refused without one. */
  readonly person?: string | undefined;
  /** Of the tool as it was when the call was cleared. */
  readonly digest?: string;
  /** What policy said of it then. */
  readonly verdict?: Verdict;
  readonly args: JsonObject;
  /** The value is the whole MCP result. */
  readonly raw?: boolean | undefined;
  /** The run's runtime version, which decides how a result becomes a value. The current one unless given. */
  readonly runtime?: number | undefined;
  readonly signal: AbortSignal;
  /** The run has called this stateful server before, so a fresh session will not do. */
  readonly continuesSession: boolean;
  /**
   * Awaited after any wait for a connection or a slot, just before the call leaves, and once more if the server turns
   * it away unread (a stale session or token, or a page that a person must visit first). If it throws, nothing is sent.
   */
  beforeSend(): Promise<void>;
  /** Called again and again while the server has asked for a pause. If it throws, nothing is sent. */
  readonly whileWaiting?: (() => void | Promise<void>) | undefined;
  readonly onProgress?: ((progress: ToolProgress) => void) | undefined;
  /** Puts the server's question to a person. Gives nothing if they decline. The wait uses no time-out. */
  ask(question: CallQuestion): Promise<Json | undefined>;
}

export type ToolResult = CallResult;

/** A server, for the requests that no run makes. */
export interface ServerAccess {
  readonly name: string;
  readonly entry: ServerEntry;
  readonly about: ServerAbout | undefined;
  readonly isIdle: boolean;
  /** Its tools are unknown until somebody signs in as themselves. */
  readonly awaitsSignIn: boolean;
  /** All that it has ever listed, under any entry. */
  readonly seenTools: readonly { readonly name: string }[];
  readonly upstream: ServerUpstreams;
  upstreamFor(person: string): Promise<Upstream | undefined>;
}

export interface Toolbox {
  /** Settles once the first catalogue load has been tried. */
  readonly loaded: Promise<void>;
  /** Settles once the tenant's catalogue shows every change to its servers and policy that was made before the call. */
  published(tenant: string): Promise<void>;
  /** With `forSending`, an idle server is started first, so that the tool is judged as it will be called. */
  resolve(
    tenant: string,
    path: readonly string[],
    purpose?: { forSending: boolean },
  ): Promise<Lookup<ResolvedTool>>;
  /** As of the latest `resolve`. */
  serverOf(tenant: string, name: string): ServerAccess | undefined;
  /** With every change to the tenant's servers that was made before the call. */
  servers(tenant: string): Promise<ServerAccess[]>;
  /** Differs for each of a person's sign-ins to a server. Nothing if they have no token. */
  signInIdOf(tenant: string, server: string, person: string): Promise<string | undefined>;
  /** The tools that have a `cacheTtlMs`. */
  cachedTools(tenant: string): Promise<ResolvedTool[]>;
  /** Whether any tool has a `staleOkMs`. */
  toleratesStaleness(tenant: string): Promise<boolean>;
  /** Says what is wrong and what is expected, or nothing if the arguments fit the tool's input schema. */
  checkArguments(tool: ResolvedTool, args: JsonObject): string | undefined;
  /** Sends at most once, and never rejects unless `beforeSend` or `whileWaiting` does. */
  call(request: ToolRequest): Promise<ToolResult>;
  /** Closes the run's sessions with stateful servers. */
  endRun(run: RunRef): Promise<void>;
  /** Closes all of a deleted tenant's sessions. */
  forget(tenant: string): Promise<void>;
  close(): Promise<void>;
}
