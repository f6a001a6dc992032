import { setTimeout as sleep } from "node:timers/promises";
import type { GatewayClient } from "@reprise/client";
import type { TrainingStatus } from "@reprise/contracts";

const POLL_MS = 200;

/** Resolves once the learner has opened its database and its model, and has learned all that there is. */
export async function train(client: GatewayClient): Promise<void> {
  await client.request("POST", "/v1/train");
  while ((await client.request<TrainingStatus>("GET", "/v1/train")).status !== "idle") await sleep(POLL_MS);
}
