import { randomUUID } from "node:crypto";
import { messageOf } from "@reprise/util/errors";
import { ErrorCode, type Msg, NatsError } from "nats";
import { notify } from "../../port/faults.ts";
import { checkPayload } from "../../port/limits.ts";
import { type BroadcastOptions, NoReplyError, type Signals, type Stop } from "../../port/port.ts";
import { type Connection, toMsgHeaders } from "../client/connection.ts";
import { type Blobs, packedOf } from "../stream/blobs.ts";
import { HEADERS, tenantToken, tokenAt } from "../stream/names.ts";

const RESPONDERS = "reprise";

/** Core NATS. A large payload passes through a stream whose messages soon expire. */
export class JetStreamSignals implements Signals {
  readonly #connection: Connection;
  readonly #blobs: Blobs;
  #broadcasts: Promise<void> = Promise.resolve();

  constructor(connection: Connection, blobs: Blobs) {
    this.#connection = connection;
    this.#blobs = blobs;
  }

  async request(
    name: string,
    tenant: string,
    payload: string,
    options: { timeoutMs: number },
  ): Promise<string> {
    const subject = `query.${name}.${tenantToken(tenant)}`;
    checkPayload(payload);
    if (!this.#connection.isConnected) throw new NoReplyError(name, "no_responder");
    const { data, headers } = await this.#blobs.pack(tenant, randomUUID(), payload);
    const reply = await this.#connection.client
      .request(subject, data, { timeout: options.timeoutMs, headers: toMsgHeaders(headers) })
      .catch((error: unknown) => {
        if (!(error instanceof NatsError)) throw error;
        throw new NoReplyError(name, error.code === ErrorCode.NoResponders ? "no_responder" : "timeout");
      });
    const text = await this.#takeText(tenant, reply);
    if (reply.headers?.has(HEADERS.fault)) throw new Error(text);
    return text;
  }

  async respond(name: string, handle: (payload: string) => Promise<string>): Promise<Stop> {
    const running = new Set<Promise<unknown>>();
    const onRequest = (request: Msg): void => {
      const answering = this.#answer(request, handle)
        .catch((error: unknown) => this.#connection.report(error))
        .finally(() => running.delete(answering));
      running.add(answering);
    };
    const subscription = this.#connection.subscribe(`query.${name}.*`, onRequest, RESPONDERS);
    await this.#connection.flush();
    return async () => {
      await subscription.drain();
      await Promise.all(running);
    };
  }

  broadcast(name: string, tenant: string, payload: string, { mayDelay }: BroadcastOptions = {}): void {
    const subject = `signal.${name}.${tenantToken(tenant)}`;
    checkPayload(payload);
    if (mayDelay) return this.#connection.sendWithNextRequest(subject, payload);
    // In a chain, so that a small one does not overtake a large one.
    this.#broadcasts = this.#broadcasts
      .then(() => this.#blobs.pack(tenant, randomUUID(), payload))
      .then(({ data, headers }) => this.#connection.send(subject, data, { headers }))
      .catch((error: unknown) => this.#connection.report(error));
  }

  async listen(name: string, onSignal: (tenant: string, payload: string) => void): Promise<Stop> {
    let heard = Promise.resolve();
    let isStopped = false;
    const subscription = this.#connection.subscribe(`signal.${name}.*`, (message) => {
      const tenant = tokenAt(message.subject, -1);
      heard = heard
        .then(() => this.#blobs.unpack(tenant, packedOf(message)))
        .then((payload) => notify(this.#connection.log, () => isStopped || onSignal(tenant, payload)))
        .catch((error: unknown) => this.#connection.report(error));
    });
    await this.#connection.flush();
    return async () => {
      isStopped = true;
      subscription.drop();
    };
  }

  async #answer(request: Msg, handle: (payload: string) => Promise<string>): Promise<void> {
    if (!request.reply) return;
    const tenant = tokenAt(request.subject, -1);
    try {
      const reply = await handle(await this.#takeText(tenant, request));
      checkPayload(reply);
      const { data, headers } = await this.#blobs.pack(tenant, randomUUID(), reply);
      this.#connection.send(request.reply, data, { headers });
    } catch (error) {
      this.#connection.send(request.reply, messageOf(error), { headers: { [HEADERS.fault]: "true" } });
    }
  }

  /** For a message with one reader. */
  async #takeText(tenant: string, message: Msg): Promise<string> {
    const packed = packedOf(message);
    const text = await this.#blobs.unpack(tenant, packed);
    this.#blobs.release(tenant, packed).catch((error: unknown) => this.#connection.report(error));
    return text;
  }
}
