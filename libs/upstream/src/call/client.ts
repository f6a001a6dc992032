import {
  Client,
  CLIENT_CAPABILITIES_META_KEY,
  ProtocolError,
  type RequestOptions,
} from "@modelcontextprotocol/client";
import { jsonObject } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { TIMER_MS_MAX } from "@reprise/util/waiting";
import {
  LOST_CODE,
  OVERSIZE_CODE,
  TooLargeError,
  UnansweredError,
  UNREADABLE_CODE,
  UnreadableError,
} from "../protocol/errors.ts";
import { currentCall } from "./active-call.ts";

const ERRORS_BY_CODE = new Map<number, new (message: string) => Error>([
  [OVERSIZE_CODE, TooLargeError],
  [UNREADABLE_CODE, UnreadableError],
  [LOST_CODE, UnansweredError],
]);
const CAPABILITIES = { elicitation: { form: {}, url: {} } };
/** Not in the older handshake, where a strict server would refuse a member that it does not know. */
const MODERN_META = {
  [CLIENT_CAPABILITIES_META_KEY]: { ...CAPABILITIES, extensions: { "io.modelcontextprotocol/tasks": {} } },
};

/** The SDK's client, for a transport whose messages come through a `MessageReader`. */
export class UpstreamClient extends Client {
  /** `auto` asks for the 2026 revision and settles for an older one. */
  constructor(mode: "legacy" | "auto") {
    super(
      { name: "reprise", version: "1" },
      { capabilities: CAPABILITIES, versionNegotiation: { mode }, logger: {} },
    );
  }

  get isModern(): boolean {
    return this.getProtocolEra() === "modern";
  }

  /** Sends one request, never repeats it, and gives its result as the server wrote it. It has no time-out unless given one. */
  async send(method: string, given: JsonObject, options: RequestOptions): Promise<JsonObject> {
    this.acceptResultType(method, "complete");
    const params = this.isModern ? { ...given, _meta: MODERN_META } : given;
    try {
      const { reply } = await this.request({ method, params }, jsonObject, {
        timeout: TIMER_MS_MAX,
        ...options,
      });
      return reply as JsonObject;
    } catch (error) {
      const LocalError = error instanceof ProtocolError && ERRORS_BY_CODE.get(error.code);
      throw LocalError ? new LocalError(error.message) : error;
    }
  }

  /** For a request that must go out although its call has been given up. Never rejects. */
  async sendDetached(method: string, params: JsonObject, timeout: number): Promise<void> {
    await currentCall.exit(() => this.send(method, params, { timeout })).catch(() => {});
  }
}
