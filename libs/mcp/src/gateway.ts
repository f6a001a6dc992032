import type { RunWaiting, Waiting } from "@reprise/client";
import type {
  Answer,
  Capability,
  Command,
  DiscoverRequest,
  Discovery,
  ForkRequest,
  RunView,
  runRequest,
  StateView,
} from "@reprise/contracts";
import type { z } from "zod";

/** What the three tools need. The gateway provides it in process, and `GatewayClient` over HTTP. */
export interface Gateway {
  discover(request: DiscoverRequest): Promise<Discovery>;
  submit(
    request: z.output<typeof runRequest>,
    options: Waiting & { idempotencyKey?: string | undefined },
  ): Promise<RunView>;
  run(run: string, options: RunWaiting): Promise<RunView>;
  state(run: string): Promise<StateView>;
  decide(run: string, decision: string, answer: Answer, options: Waiting): Promise<RunView>;
  command(run: string, command: Command, options: Waiting): Promise<RunView>;
  fork(run: string, request: ForkRequest, options: Waiting): Promise<RunView>;
  saveCapability(request: {
    run: string;
    name?: string | undefined;
    intent?: string | undefined;
  }): Promise<Capability>;
}

export type Approver = Pick<Gateway, "decide">;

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
export interface Session {
  /** Has the agent's role, whatever the key. All that a model asks for goes through it. */
  readonly agent: Gateway;
  /** Only ever given what a person entered in a form. Nothing if this client may not decide for a person. */
  approver(): Promise<Approver | undefined>;
  /** Whose session it is. State that was handed to one is refused from another. */
  readonly identity: string;
  /** Signs that state. */
  readonly secret: Uint8Array;
  readonly settings: McpSettings;
}
