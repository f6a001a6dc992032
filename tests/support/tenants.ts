import { randomUUID } from "node:crypto";
import { GatewayClient } from "@reprise/client";
import type { IssuedKey, RunRequest, RunView } from "@reprise/contracts";

export interface TestTenant {
  readonly id: string;
  readonly key: string;
  /** Holds an admin's key. */
  readonly client: GatewayClient;
  /** Gives the run once it has ended or waits. */
  run(code: string, rest?: RunRequest): Promise<RunView>;
}

export async function newTenant(operator: GatewayClient, id: string = randomUUID()): Promise<TestTenant> {
  await operator.request("POST", "/v1/tenants", { body: { id } });
  const { key } = await operator.request<IssuedKey>("POST", `/v1/tenants/${id}/keys`, {
    body: { role: "admin" },
  });
  const client = new GatewayClient({ url: operator.url, key });
  return { id, key, client, run: (code, rest) => client.submit({ code, ...rest }, { waitMs: 60_000 }) };
}
