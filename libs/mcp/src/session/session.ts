import type { GatewayClient, RunWaitOptions, SubmitOptions, WaitOptions } from "@reprise/client";
import type { Answer, Command, ForkRequest, Preview, runRequest, RunView } from "@reprise/contracts";
import type { z } from "zod";

/** What the three tools need. The gateway provides it in process, and `GatewayClient` over HTTP. */
export interface GatewayApi extends Pick<GatewayClient, "discover" | "state" | "saveCapability"> {
  submit(request: z.output<typeof runRequest>, options: SubmitOptions): Promise<RunView>;
  dryRun(request: z.output<typeof runRequest>): Promise<Preview>;
  run(run: string, options: RunWaitOptions): Promise<RunView>;
  decide(run: string, decision: string, answer: Answer, options: WaitOptions): Promise<RunView>;
  command(run: string, command: Command, options: WaitOptions): Promise<RunView>;
  fork(run: string, request: ForkRequest, options: WaitOptions): Promise<RunView>;
}

export type Approver = Pick<GatewayApi, "decide">;

export interface McpSettings {
  /** The longest reply. */
  readonly replyChars: number;
  /** How long a tool call may take before it gives a handle. */
  readonly waitMs: number;
  /** The terminal command with which a person decides, such as `reprise watch RUN`. */
  readonly formatCommand: (verb: string, run: string) => string;
  /** Where a person's browser reaches the gateway, once that is known. */
  readonly gatewayUrl?: () => string | undefined;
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
}
