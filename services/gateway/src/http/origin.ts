// Keeps web pages from using a browser to reach the gateway, directly or by rebinding a name to its address.
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { RefusedError } from "@reprise/contracts";

export interface Allowed {
  readonly hosts: readonly string[];
  readonly origins: readonly string[];
}

function isAllowedHost(host: string, allowed: readonly string[]): boolean {
  const name = /^(\[[^\]]+\]|[^:]+)(:\d+)?$/.exec(host)?.[1]?.toLowerCase() ?? "";
  // An address cannot be rebound.
  if (name === "localhost" || isIP(name.replace(/^\[|\]$/g, "")) !== 0) return true;
  return allowed.some((one) => one.toLowerCase() === name);
}

export function checkHostAndOrigin({ host = "", origin }: IncomingHttpHeaders, allowed: Allowed): void {
  if (!isAllowedHost(host, allowed.hosts)) {
    throw new RefusedError("forbidden", `The host ${JSON.stringify(host)} is not in http.allowedHosts.`);
  }
  if (origin === undefined || allowed.origins.includes(origin)) return;
  if (URL.parse(origin)?.host !== host.toLowerCase()) {
    throw new RefusedError(
      "forbidden",
      `The origin ${JSON.stringify(origin)} is not in http.allowedOrigins.`,
    );
  }
}
