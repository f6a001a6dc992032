import type { GatewayClient } from "@reprise/client";
import type { Lab } from "@reprise/testing";
import { newTenant, type TestTenant } from "../../tests/support/tenants.ts";

/** A new tenant with the servers of `labConfig`. The configuration must let tenants' servers be on loopback. */
export async function tenantWithLab(operator: GatewayClient, lab: Lab): Promise<TestTenant> {
  const tenant = await newTenant(operator);
  for (const [name, approvalMode] of Object.entries({ lab: "auto", gated: "writes" })) {
    await tenant.client.request("PUT", `/v1/servers/${name}`, { body: { url: lab.url } });
    await tenant.client.request("PUT", `/v1/policy/servers/${name}`, { body: { approvalMode } });
  }
  return tenant;
}
