// Replicas of Reprise on one log, which remember all that they log and reply.
import { randomUUID } from "node:crypto";
import { GatewayClient } from "@reprise/client";
import type { IssuedKey, RunView } from "@reprise/contracts";
import { startServices } from "@reprise/server";
import { testContext } from "@reprise/testing";
import { pino } from "pino";
import { CORE_SERVICES, OPERATOR_KEY, untilReady, WAIT } from "../../support/system.ts";

export async function startHosting(config: object) {
  const logs: string[] = [];
  const replies: string[] = [];
  const logger = pino({ level: "trace" }, { write: (line) => void logs.push(line) });
  const owner = await testContext({ logger });
  const stops = new Set<() => Promise<void>>();

  async function startReplica(...keys: string[]) {
    const context = await testContext({ config, logger, bus: owner.bus });
    const encryptionKeys = keys.map((key) => Buffer.from(key));
    const hosting = { services: CORE_SERVICES, host: "127.0.0.1", port: 0, operatorKey: OPERATOR_KEY };
    const running = await startServices({ ...context, encryptionKeys }, hosting);
    const url = running.gateway!.url;
    await untilReady(url);

    function as(key: string) {
      const client = new GatewayClient({ url, key });
      async function send(method: string, path: string, body?: unknown, ifMatch?: string) {
        const headers = {
          authorization: `Bearer ${key}`,
          "content-type": "application/json",
          ...(ifMatch && { "if-match": ifMatch }),
        };
        const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
        const text = await response.text();
        replies.push(text);
        return {
          status: response.status,
          body: JSON.parse(text),
          etag: response.headers.get("etag") ?? undefined,
        };
      }
      return {
        key,
        client,
        send,
        get: async (path: string) => (await send("GET", path)).body,
        run: async (code: string): Promise<RunView> =>
          (await send("POST", "/v1/runs?wait=60000", { code })).body,
        approve: (run: RunView, rest = {}) =>
          client.decide(run.id, run.pending[0].id, { action: "approve", ...rest }, WAIT),
        /** Registers or replaces a server, and sets its mode if one is given. */
        async register(name: string, entry: object, approvalMode?: string, tools?: object) {
          const { body } = await send("PUT", `/v1/servers/${encodeURIComponent(name)}`, entry, "*");
          if (approvalMode)
            await send("PUT", `/v1/policy/servers/${encodeURIComponent(name)}`, { approvalMode, tools }, "*");
          return body;
        },
      };
    }

    const operator = as(OPERATOR_KEY);
    async function newTenant() {
      const id = `t-${randomUUID().slice(0, 8)}`;
      await operator.send("POST", "/v1/tenants", { id });
      const issued: IssuedKey = (await operator.send("POST", `/v1/tenants/${id}/keys`, { role: "admin" }))
        .body;
      return { ...as(issued.key), id, keyId: issued.id };
    }

    const { activeRequests } = running.gateway!;
    const stop = async () => {
      if (stops.delete(stop)) await running.stop().then(() => context.close());
    };
    stops.add(stop);
    return { url, activeRequests, context, as, operator, newTenant, stop };
  }

  const close = () => Promise.all([...stops].map((stop) => stop())).then(() => owner.close());
  return { logs, replies, owner, startReplica, [Symbol.asyncDispose]: close };
}
