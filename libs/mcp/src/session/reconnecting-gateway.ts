import { randomUUID } from "node:crypto";
import { type GatewayClient, UnreachableError, type WaitOptions } from "@reprise/client";
import { type ChangeNotice, hasRole, type ProgressRequest, type RunProgress } from "@reprise/contracts";
import type { Approver, GatewayApi } from "./session.ts";

/** Shortens a wait by the time that connecting took. */
type Remaining = <Options extends WaitOptions>(options: Options) => Options;
type Use<Reply> = (client: GatewayClient, remaining: Remaining) => Promise<Reply>;

const neverArrived = ({ cause }: UnreachableError): boolean =>
  (cause as NodeJS.ErrnoException).code === "ECONNREFUSED";

/** A gateway in another process, which may exit when it is idle, or crash, and be started again. */
export class ReconnectingGateway {
  #client: Promise<GatewayClient> | undefined;
  #url: string | undefined;

  /** `isRemote`: connecting starts nothing, so it may be done in the background too. */
  constructor(
    private readonly connect: () => Promise<GatewayClient>,
    private readonly isRemote = false,
  ) {}

  /** Of the gateway that was used last. */
  get url(): string | undefined {
    return this.#url;
  }

  /** A failure is not kept, so the next call tries again. */
  connected(): Promise<GatewayClient> {
    this.#client ??= this.connect().then(
      (client) => {
        this.#url = client.url;
        return client;
      },
      (error: unknown) => {
        this.#client = undefined;
        throw error;
      },
    );
    return this.#client;
  }

  agent(): GatewayApi {
    const asAgent = <Reply>(isRepeatable: boolean, use: Use<Reply>): Promise<Reply> =>
      this.#use(isRepeatable, (client, remaining) => use(client.withRole("agent"), remaining));
    return {
      discover: (request) => asAgent(true, (client) => client.discover(request)),
      // A key makes it safe to send a submission again when its reply was lost.
      submit: (request, { idempotencyKey = randomUUID(), ...wait }) =>
        asAgent(true, (client, remaining) => client.submit(request, { ...remaining(wait), idempotencyKey })),
      callExposed: (request, { idempotencyKey = randomUUID(), ...wait } = {}) =>
        asAgent(true, (client, remaining) =>
          client.callExposed(request, { ...remaining(wait), idempotencyKey }),
        ),
      collect: (run, wait = {}) => asAgent(true, (client, remaining) => client.collect(run, remaining(wait))),
      progress: (request, signal) => this.#progress(request, signal),
      dryRun: (request) => asAgent(true, (client) => client.dryRun(request)),
      run: (run, wait) => asAgent(true, (client, remaining) => client.run(run, remaining(wait))),
      state: (run) => asAgent(true, (client) => client.state(run)),
      decide: (run, decision, answer, wait) =>
        asAgent(true, (client, remaining) => client.decide(run, decision, answer, remaining(wait))),
      command: (run, command, wait) =>
        asAgent(false, (client, remaining) => client.command(run, command, remaining(wait))),
      fork: (run, request, wait) =>
        asAgent(false, (client, remaining) => client.fork(run, request, remaining(wait))),
      saveCapability: (request) => asAgent(false, (client) => client.saveCapability(request)),
      listContent: (request) => asAgent(true, (client) => client.listContent(request)),
      readContent: (request, wait = {}) =>
        asAgent(true, (client, remaining) => client.readContent(request, remaining(wait))),
      complete: (request) => asAgent(true, (client) => client.complete(request)),
      subscribe: (uri) => asAgent(true, (client) => client.subscribe(uri)),
      directory: async () => (await this.#withoutStarting()).withRole("agent").directory(),
      notices: (uris, signal) => this.#notices(uris, signal),
    };
  }

  /** Nothing if the key is an agent's, so that no person fills in a form whose answer would be refused. */
  async approver(): Promise<Approver | undefined> {
    if (!hasRole(await this.#use(true, (client) => client.me()), "approver")) return undefined;
    return {
      decide: (...request) => this.#use(true, (client) => client.decide(...request)),
      preview: (...request) => this.#use(true, (client) => client.preview(...request)),
    };
  }

  async *#progress(request: ProgressRequest, signal: AbortSignal): AsyncGenerator<RunProgress> {
    yield* (await this.#withoutStarting()).progress(request, signal);
  }

  async *#notices(uris: readonly string[], signal: AbortSignal): AsyncGenerator<ChangeNotice> {
    const connection = this.#withoutStarting();
    try {
      yield* (await connection).withRole("agent").notices(uris, signal);
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
    }
    // The gateway has gone, and whatever takes its port must not be sent the key.
    if (!signal.aborted && this.#client === connection) this.#client = undefined;
  }

  /** What goes on in the background must not bring back a gateway that a person has stopped. */
  #withoutStarting(): Promise<GatewayClient> {
    if (this.#client || this.isRemote) return this.connected();
    return Promise.reject(new Error("The gateway is not connected."));
  }

  async #use<Reply>(isRepeatable: boolean, use: Use<Reply>): Promise<Reply> {
    const startedAt = Date.now();
    const remaining: Remaining = (options) => ({
      ...options,
      waitMs: options.waitMs && Math.max(0, options.waitMs - (Date.now() - startedAt)),
    });
    const connection = this.connected();
    try {
      return await use(await connection, remaining);
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
      if (this.#client === connection) this.#client = undefined;
      if (!isRepeatable && !neverArrived(error)) throw error;
      return use(await this.connected(), remaining);
    }
  }
}
