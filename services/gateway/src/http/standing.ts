import type { ServerResponse } from "node:http";
import { RefusedError } from "@reprise/contracts";

const RECHECK_MS = 1000;

/** An issuer or a log that cannot be reached says nothing against the caller. */
function hasLapsed(error: unknown): boolean {
  return error instanceof RefusedError && error.code !== "unavailable";
}

/**
 * Checks the caller of a request again while it stays open, so that a credential which is revoked or expires takes
 * its streams and waits with it. They are first asked to end, as when the gateway stops, and then cut off.
 */
export function watchStanding(
  response: ServerResponse,
  check: () => Promise<unknown>,
  end: () => void,
): void {
  let isLapsed = false;
  const timer = setInterval(() => {
    if (isLapsed) return void response.destroy();
    check().catch((error: unknown) => {
      isLapsed ||= hasLapsed(error);
      if (isLapsed) end();
    });
  }, RECHECK_MS);
  response.once("close", () => clearInterval(timer));
}
