import { setTimeout as sleep } from "node:timers/promises";
import { type GatewayClient, UnreachableError } from "@reprise/client";
import type { Cli } from "../core/cli.ts";
import { isRefusal } from "../core/exit.ts";

const PAUSE_MS = 250;
const RECONNECT_TIMEOUT_MS = 30_000;

/** `what` is durable, so losing the gateway only means finding it again. */
export async function reconnecting<Result>(
  cli: Cli,
  what: string,
  attempt: (client: GatewayClient) => Promise<Result>,
): Promise<Result> {
  let deadline = Infinity;
  for (;;) {
    const startedAt = Date.now();
    try {
      return await attempt(await cli.connect());
    } catch (error) {
      if (!(error instanceof UnreachableError || isRefusal(error, "unavailable"))) throw error;
      const hadWorked = deadline === Infinity || Date.now() - startedAt > RECONNECT_TIMEOUT_MS;
      if (hadWorked) deadline = Date.now() + RECONNECT_TIMEOUT_MS;
      if (Date.now() > deadline) throw new Error(`${error.message} ${what} is not lost.`);
      await sleep(PAUSE_MS);
    }
  }
}

/** An owner can go just as it is asked. `send` must carry an idempotency key, since its successor is asked too. */
export async function sendWithRetry<Reply>(
  cli: Cli,
  send: (client: GatewayClient) => Promise<Reply>,
): Promise<Reply> {
  try {
    return await send(await cli.connectWhenReady());
  } catch (error) {
    if (!(error instanceof UnreachableError)) throw error;
    cli.connection.close();
    return send(await cli.connectWhenReady());
  }
}
