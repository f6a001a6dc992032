import { type FaultLog, notify } from "../port/faults.ts";
import { checkName, checkPayload } from "../port/limits.ts";
import { NoReplyError, type Signals, type Stop } from "../port/port.ts";

interface Responder {
  readonly handle: (payload: string) => Promise<string>;
  readonly running: Set<Promise<string>>;
}

interface Listener {
  readonly onSignal: (tenant: string, payload: string) => void;
}

function membersOf<Member>(groups: Map<string, Set<Member>>, name: string): Set<Member> {
  const members = groups.get(name) ?? new Set();
  groups.set(name, members);
  return members;
}

export class EmbeddedSignals implements Signals {
  readonly #log: FaultLog;
  readonly #responders = new Map<string, Set<Responder>>();
  readonly #listeners = new Map<string, Set<Listener>>();

  constructor(log: FaultLog) {
    this.#log = log;
  }

  async request(
    name: string,
    tenant: string,
    payload: string,
    options: { timeoutMs: number },
  ): Promise<string> {
    checkName("tenant", tenant);
    checkPayload(payload);
    const responders = membersOf(this.#responders, name);
    const [responder] = responders;
    if (!responder) throw new NoReplyError(name, "no_responder");
    // To the back, so that responders take turns.
    responders.delete(responder);
    responders.add(responder);

    const reply = Promise.resolve(payload).then(responder.handle);
    responder.running.add(reply);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new NoReplyError(name, "timeout")), options.timeoutMs);
      void reply.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        responder.running.delete(reply);
      });
    });
  }

  async respond(name: string, handle: (payload: string) => Promise<string>): Promise<Stop> {
    const responder: Responder = { handle, running: new Set() };
    const responders = membersOf(this.#responders, name).add(responder);
    return async () => {
      responders.delete(responder);
      await Promise.allSettled(responder.running);
    };
  }

  broadcast(name: string, tenant: string, payload: string): void {
    checkName("tenant", tenant);
    checkPayload(payload);
    queueMicrotask(() => {
      for (const { onSignal } of this.#listeners.get(name) ?? []) {
        notify(this.#log, () => onSignal(tenant, payload));
      }
    });
  }

  async listen(name: string, onSignal: (tenant: string, payload: string) => void): Promise<Stop> {
    const listener: Listener = { onSignal };
    const listeners = membersOf(this.#listeners, name).add(listener);
    return async () => void listeners.delete(listener);
  }
}
