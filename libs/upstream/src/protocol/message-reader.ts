// The one step between what a server writes and the SDK, on every transport. The SDK's own parsing rounds long
// integers, and drops without a word any message that is not exactly as specified.
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/client";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import type { Redactor } from "../secrets/redactor.ts";
import { LOST_CODE, OVERSIZE_CODE, unreadable, UNREADABLE_CODE } from "./errors.ts";
import { EDGE_BYTES, replyIdIn } from "./line-splitter.ts";
import { isBlank, membersOf } from "./members.ts";
import { ENVELOPE, jsonIn, paramsOf, type Reply, replyOf, resultFor } from "./messages.ts";

const METHOD_NOT_FOUND = -32_601;
const LOST = { code: LOST_CODE, message: "The connection was lost before the answer came." };
const OVERSIZE = { code: OVERSIZE_CODE, message: "The reply is too large." };
// More is searched than shown, so that the cut cannot leave half of a secret unrecognised.
const SEARCHED_CHARS = 16_000;
const QUOTED_CHARS = 200;
const MESSAGE_START = /\{\s*"(jsonrpc|result|id|method|error)"/;

interface Pending {
  readonly id: RequestId;
  readonly method: string;
  readonly offeredVersion: string;
  /** Its place among all that was sent. */
  readonly sequence: number;
  /** Why the last thing that came in its own HTTP response was no answer. */
  problem?: string;
  /** A reply without a usable id, which is this request's if the other candidates get their own. */
  stray?: { readonly candidates: readonly Pending[]; readonly problem: string };
}

/** An id may come back as a string, or as `1.0`. */
const keyOf = (id: Json): string =>
  typeof id === "string" && /^\d+(\.0+)?$/.test(id) ? String(Number(id)) : JSON.stringify(id);

export class MessageReader {
  readonly #deliver: (message: JSONRPCMessage) => void;
  readonly #redactor: Redactor;
  readonly #pending = new Map<string, Pending>();
  #sent = 0;
  #highestId = -1;
  #lastNotification = 0;
  #lastAnswered = 0;
  #writesJsonRpc = false;

  constructor(deliver: (message: JSONRPCMessage) => void, redactor: Redactor) {
    this.#deliver = deliver;
    this.#redactor = redactor;
  }

  noteSent(message: JSONRPCMessage): void {
    const sequence = ++this.#sent;
    if ("method" in message && "id" in message) {
      const { id, method, params } = message;
      const offeredVersion = String(params?.protocolVersion ?? "");
      this.#pending.set(keyOf(id), { id, method, offeredVersion, sequence });
      if (typeof id === "number") this.#highestId = id;
      return;
    }
    this.#lastNotification = sequence;
    if ("method" in message && message.method === "notifications/cancelled")
      this.forget(message.params?.requestId as RequestId);
  }

  forget(id: RequestId): void {
    this.#pending.delete(keyOf(id));
  }

  awaits(id: RequestId): boolean {
    return this.#pending.has(keyOf(id));
  }

  /** Takes a line, an event or a body. `answering` is the request in whose HTTP response it came. */
  read(written: string, answering?: RequestId): void {
    const text = written.trim();
    if (text === "") return;
    const own = answering === undefined ? undefined : this.#pending.get(keyOf(answering));
    const value = jsonIn(text) ?? this.#afterBanner(text);
    if (own) own.problem = undefined;
    if (value !== undefined) {
      for (const message of Array.isArray(value) ? value : [value]) {
        if (!(isJsonObject(message) && this.#take(message, own)) && own)
          own.problem ??= `it is not a JSON-RPC reply: ${this.#quote(text)}`;
      }
      return;
    }
    const problem = `it is not valid JSON: ${this.#quote(text)}`;
    const id = replyIdIn(text.slice(0, EDGE_BYTES), text.slice(-EDGE_BYTES));
    const request = id === undefined ? undefined : this.#pending.get(keyOf(id));
    if (request) this.#answer(request, { kind: "unreadable", problem });
    else if (own) own.problem = problem;
  }

  /** Nothing more will come for this request. If it has had no answer, it fails now. */
  finish(id: RequestId, problem?: string): void {
    const request = this.#pending.get(keyOf(id));
    if (!request) return;
    const reason = request.problem ?? problem;
    this.#answer(request, reason ? { kind: "unreadable", problem: reason } : { kind: "error", error: LOST });
  }

  /** A stream was cut within an event that was too large. Without an id, that fails only a request that waits alone. */
  failAsOversize(id?: RequestId): void {
    const [request, other] = id === undefined ? this.#pending.values() : [this.#pending.get(keyOf(id))];
    if (request && !other) this.#answer(request, { kind: "error", error: OVERSIZE });
  }

  /** A banner or a warning with no line break of its own ends up in front of a message. */
  #afterBanner(text: string): Json | undefined {
    const starts = [text.indexOf("{"), text.search(MESSAGE_START)].filter((start) => start > 0);
    return [...new Set(starts)]
      .map((start) => jsonIn(text.slice(start)))
      .find((value) => isJsonObject(value) && value.jsonrpc === "2.0");
  }

  /** Says whether it was a message at all: servers print all sorts of things on stdout. */
  #take(message: JsonObject, own: Pending | undefined): boolean {
    const members = membersOf(message, ENVELOPE);
    const { jsonrpc, id, method, params, result, error } = members;
    const isCall = typeof method === "string" && method !== "" && isBlank(result) && isBlank(error);
    const isReply = result !== undefined || error !== undefined || "result" in message;
    if (!isCall && !isReply && (jsonrpc === undefined || id === undefined)) return false;
    if (jsonrpc !== undefined) this.#writesJsonRpc = true;
    else if (!this.#isUnmarkedMessage(members, isCall, own)) return false;

    if (isCall) {
      const isRequest = id !== undefined && !method.startsWith("notifications/");
      const call = { jsonrpc: "2.0", ...(isRequest && { id }), method, params: paramsOf(method, params) };
      this.#deliver(call as JSONRPCMessage);
      return true;
    }
    const request = id === undefined ? own : this.#pending.get(keyOf(id));
    if (request) this.#answer(request, replyOf(message));
    else if (own) own.problem = `it answers another request, with the id ${this.#quote(JSON.stringify(id))}`;
    else if (jsonrpc !== undefined && isReply) this.#takeStray(replyOf(message), id);
    return true;
  }

  /** Without `jsonrpc` it may be a line of a log, or a proxy's own complaint, which says nothing of the call. */
  #isUnmarkedMessage(members: JsonObject, isCall: boolean, own: Pending | undefined): boolean {
    const hasResult = isJsonObject(members.result);
    if (own) return isCall || hasResult || members.id !== undefined;
    return (
      Object.keys(members).every((name) => ENVELOPE.includes(name)) || (hasResult && !this.#writesJsonRpc)
    );
  }

  #takeStray(reply: Reply, id: Json | undefined): void {
    const isLate = id !== undefined && Number(keyOf(id)) <= this.#highestId;
    const candidates = [...this.#pending.values()].filter(({ method }) => method !== "subscriptions/listen");
    // The first id is 0, which Go's `omitempty` leaves out.
    if (id === undefined && candidates[0]?.method === "initialize") return this.#answer(candidates[0], reply);
    // Some servers answer notifications.
    const mayAnswerNotification =
      this.#lastNotification > this.#lastAnswered ||
      (reply.kind === "error"
        ? reply.error.code === METHOD_NOT_FOUND
        : !("result" in reply) || isBlank(reply.result));
    if (isLate || mayAnswerNotification) return;
    const said = reply.kind === "error" ? `, and says: ${this.#quote(reply.error.message)}` : "";
    const stray = { candidates, problem: `it does not have the request's id${said}` };
    for (const candidate of candidates) candidate.stray = stray;
    this.#settleStray(stray);
  }

  #settleStray({ candidates, problem }: NonNullable<Pending["stray"]>): void {
    const [only, other] = candidates.filter(({ id }) => this.awaits(id));
    if (only && !other) this.#answer(only, { kind: "unreadable", problem });
  }

  #answer(request: Pending, reply: Reply): void {
    const { id, method, offeredVersion, sequence, stray } = request;
    this.forget(id);
    this.#lastAnswered = Math.max(this.#lastAnswered, sequence);
    if (reply.kind === "result")
      this.#deliver({ jsonrpc: "2.0", id, result: resultFor(method, reply.result, offeredVersion) });
    else if (reply.kind === "error") this.#deliver({ jsonrpc: "2.0", id, error: reply.error });
    else {
      const message = unreadable(method, reply.problem);
      this.#deliver({ jsonrpc: "2.0", id, error: { code: UNREADABLE_CODE, message } });
    }
    if (stray) this.#settleStray(stray);
  }

  #quote(text: string): string {
    const clean = this.#redactor.text(text.slice(0, SEARCHED_CHARS)).replace(/\s+/g, " ");
    return clean.length > QUOTED_CHARS ? `${clean.slice(0, QUOTED_CHARS)}…` : clean;
  }
}
