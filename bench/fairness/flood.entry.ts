// The noisy tenant's clients and tool server, in a process of their own so that they do not delay the stopwatch.
// Arguments: the flood's name and the gateway's URL. On a message it stops, and answers with how many runs ended.
import { once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { GatewayClient } from "@reprise/client";
import { RefusedError } from "@reprise/contracts";
import { Lab } from "@reprise/testing";
import { OPERATOR_KEY } from "../../tests/support/system.ts";
import { tenantWithLab } from "../support/lab-tenant.ts";
import { FLOOD_CLIENTS, FLOODS } from "./floods.ts";

const RETRY_AFTER_MS = 1000;

const [name = "", url = ""] = process.argv.slice(2);
const { request, quotas } = FLOODS[name]!;
const operator = new GatewayClient({ url, key: OPERATOR_KEY });
const { id, client } = await tenantWithLab(operator, await new Lab().listen());
const lifted = { requestsPerMinute: null, concurrentRuns: null, storedBytes: null };
await operator.request("PATCH", `/v1/tenants/${id}/quotas`, { body: { ...lifted, ...quotas } });

const stopping = new AbortController();
const { signal } = stopping;
setMaxListeners(FLOOD_CLIENTS, signal);
let ended = 0;

async function keepSubmitting(): Promise<void> {
  while (!signal.aborted) {
    try {
      if ((await client.submit(request, { waitMs: 600_000, signal })).endedAt !== undefined) ended++;
    } catch (error) {
      if (error instanceof RefusedError && error.code === "quota_exceeded") await sleep(RETRY_AFTER_MS);
      else if (!signal.aborted) throw error;
    }
  }
}

process.on("disconnect", () => process.exit());
const clients = Array.from({ length: FLOOD_CLIENTS }, keepSubmitting);
process.send?.("flooding");
await once(process, "message");
stopping.abort();
await Promise.all(clients);
await operator.request("DELETE", `/v1/tenants/${id}`);
process.send?.(ended);
