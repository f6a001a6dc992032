import type { GatewayClient, RunWaitOptions, SubmitOptions, WaitOptions } from "@reprise/client";
import type {
  Answer,
  Command,
  DirectoryEntry,
  ForkRequest,
  Preview,
  runRequest,
  RunView,
} from "@reprise/contracts";
import type { z } from "zod";

type ContentApi = "directory" | "listContent" | "readContent" | "complete" | "subscribe" | "notices";

/** What the MCP server needs. The gateway provides it in process, and `GatewayClient` over HTTP. */
export interface GatewayApi extends Pick<
  GatewayClient,
  "discover" | "state" | "saveCapability" | "callExposed" | "collect" | "progress" | ContentApi
> {
  submit(request: z.output<typeof runRequest>, options: SubmitOptions): Promise<RunView>;
  dryRun(request: z.output<typeof runRequest>): Promise<Preview>;
  run(run: string, options: RunWaitOptions): Promise<RunView>;
  decide(run: string, decision: string, answer: Answer, options: WaitOptions): Promise<RunView>;
  command(run: string, command: Command, options: WaitOptions): Promise<RunView>;
  fork(run: string, request: ForkRequest, options: WaitOptions): Promise<RunView>;
}

export interface Approver extends Pick<GatewayApi, "decide"> {
  preview(run: string, decision: string): Promise<Preview>;
}

export interface McpSettings {
  /** The longest reply. */
  readonly replyChars: number;
  /** How long a tool call may take before it gives a handle. */
  readonly waitMs: number;
  /** The terminal command with which a person decides, such as `reprise watch RUN`. */
  readonly formatCommand: (verb: string, run: string) => string;
  /** Where a person's browser reaches the gateway, once that is known. */
  readonly gatewayUrl?: () => string | undefined;
  /** For a person who has no key to sign in with: a link to a run's page. The link itself must hold no secret. */
  readonly signedInLink?: ((run: string) => Promise<string>) | undefined;
}

/** The resources that a client has subscribed to with `resources/subscribe`. */
export interface Subscriptions {
  update(change: (uris: readonly string[]) => readonly string[]): Promise<void>;
}

/** One client's way to the gateway. */
export interface McpSession {
  /** Has the agent's role, whatever the key. All that a model asks for goes through it. */
  readonly agent: GatewayApi;
  /** Only ever given what a person entered in a form. Nothing if this client may not decide for a person. */
  approver(): Promise<Approver | undefined>;
  /** Whose session it is. State that was handed to one is refused from another. */
  readonly identity: string;
  /** Signs that state. */
  readonly secret: Uint8Array;
  readonly settings: McpSettings;
  readonly subscriptions: Subscriptions;
  /** The servers to name in the list of tools. It does not wait long for a gateway that is starting. */
  servers(): Promise<readonly DirectoryEntry[]>;
}

export interface HttpSession extends McpSession {
  readonly subscriptions: Subscriptions & {
    /** Tells of them now, and after each change. Gives the way to stop. */
    watch(onChange: (uris: readonly string[]) => Promise<void>): Promise<() => Promise<void>>;
  };
}
