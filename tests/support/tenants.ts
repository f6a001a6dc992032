import { randomUUID } from "node:crypto";
import { GatewayClient } from "@reprise/client";
import type { IssuedKey, RunRequest, RunView } from "@reprise/contracts";
import { WAIT } from "./system.ts";

export interface TestTenant {
  readonly id: string;
  readonly key: string;
  /** Holds an admin's key. */
  readonly client: GatewayClient;
  /** Gives the run once it has ended or waits. */
  run(code: string, rest?: RunRequest): Promise<RunView>;
}

/** A new key, and a client that holds it. */
export async function issueKey(
  admin: GatewayClient,
  role: string,
  tenant = "default",
): Promise<IssuedKey & { client: GatewayClient }> {
  const issued = await admin.request<IssuedKey>("POST", `/v1/tenants/${tenant}/keys`, { body: { role } });
  return { ...issued, client: new GatewayClient({ url: admin.url, key: issued.key }) };
}

export function setQuotas(operator: GatewayClient, tenant: string, body: object): Promise<unknown> {
  return operator.request("PATCH", `/v1/tenants/${tenant}/quotas`, { body, headers: { "if-match": "*" } });
}

export async function newTenant(operator: GatewayClient, id: string = randomUUID()): Promise<TestTenant> {
  await operator.request("POST", "/v1/tenants", { body: { id } });
  const { key, client } = await issueKey(operator, "admin", id);
  return { id, key, client, run: (code, rest) => client.submit({ code, ...rest }, WAIT) };
}
