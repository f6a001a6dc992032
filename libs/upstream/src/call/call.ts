// One call to an upstream tool, and the ways in which it can end.
import type { Effect, Question, ToolProgress } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";

export interface ListedTool {
  readonly name: string;
  readonly title?: string | undefined;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject | undefined;
  /** As the server gives them, for clients that see the tool directly. */
  readonly annotations?: JsonObject | undefined;
  /** What the server claims. Only policy decides whether to believe it. */
  readonly hint: Effect;
  /** The server says outright that it changes something, rather than saying nothing. */
  readonly declaresWrite?: boolean | undefined;
  readonly destructiveHint?: boolean | undefined;
  /** It stands for the request of its name, which is sent in place of `tools/call`. */
  readonly isMethod?: boolean | undefined;
  /** It can be called only as a task. */
  readonly needsTask?: boolean | undefined;
}

export interface ToolCall {
  /** Absent if no run makes it. */
  readonly run?: string | undefined;
  readonly tool: Pick<ListedTool, "name" | "inputSchema" | "outputSchema" | "isMethod">;
  readonly args: JsonObject;
  /** The value is the whole MCP result. */
  readonly raw?: boolean | undefined;
  /** The run's runtime version, which decides how a result becomes a value. The current one unless given. */
  readonly runtime?: number | undefined;
  readonly signal: AbortSignal;
  /** Awaited just before the call leaves, and again if the server turns it away unread. If it throws, nothing is sent. */
  beforeSend(): Promise<void>;
  /** Called again and again while the server has asked for a pause. If it throws, nothing is sent. */
  readonly whileWaiting?: (() => void | Promise<void>) | undefined;
  readonly onProgress?: ((progress: ToolProgress) => void) | undefined;
  /** Puts the server's question to a person. Gives nothing if they decline. The wait uses no time-out. */
  ask(question: Question): Promise<Json | undefined>;
}

/** What another try may bring. `after_pause`: the server is busy, and the next try waits for it. `useless`: the same. */
type Retry = "after_pause" | "useless";

export type CallResult =
  /** Already the value that a program sees. */
  | { readonly kind: "value"; readonly value: Json }
  /** The server answered with an error, or the call can never be made. With `limit`, the answer was too large. */
  | {
      readonly kind: "error";
      readonly message: string;
      readonly details?: Json;
      /** The whole MCP result, for a raw call. */
      readonly whole?: Json | undefined;
      readonly limit?: "valueBytes";
      /** The server did not take it, for want of a token. */
      readonly needsSignIn?: true;
    }
  /** It certainly did not reach the server, so any call may be tried again. */
  | { readonly kind: "unsent"; readonly reason: string; readonly retry?: Retry }
  /** It may have reached the server: a time-out, a lost connection, a cancellation. */
  | { readonly kind: "unknown"; readonly reason: string; readonly retry?: Retry };

/** The server turned the call away unread, for a cause that can be mended: a stale session or token. */
interface Rejected {
  readonly kind: "rejected";
  readonly reason: string;
  readonly isUnauthorized?: true;
}

/** The server will not take the call until a person has been to some web pages. */
export interface UrlElicitationRequired {
  readonly kind: "url_elicitation";
  readonly message: string;
  readonly pages: readonly JsonObject[];
}

/** How one try at a call ends. */
export type Attempt = CallResult | Rejected | UrlElicitationRequired;

export const CANCELLED_UNSENT: CallResult = { kind: "unsent", reason: "The call was cancelled." };
