// Keeps web pages from using a browser to reach the gateway, directly or by rebinding a name to its address.
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import type { NestExpressApplication } from "@nestjs/platform-express";
import type { Config } from "@reprise/config";
import { RefusedError } from "@reprise/contracts";
import type { NextFunction, Request, Response } from "express";

interface Allowed {
  readonly hosts: readonly string[];
  readonly origins: readonly string[];
}

function isAllowedHost(host: string, allowed: readonly string[]): boolean {
  const name = /^(\[[^\]]+\]|[^:]+)(:\d+)?$/.exec(host)?.[1]?.toLowerCase() ?? "";
  // An address cannot be rebound.
  if (name === "localhost" || isIP(name.replace(/^\[|\]$/g, "")) !== 0) return true;
  return allowed.some((one) => one.toLowerCase() === name);
}

function checkHostAndOrigin({ host = "", origin }: IncomingHttpHeaders, allowed: Allowed): void {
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

export function guardBrowsers(app: NestExpressApplication, http: Config["http"], host: string): void {
  const origins = http.allowedOrigins.map((origin) => new URL(origin).origin);
  const publicHost = http.publicUrl ? [new URL(http.publicUrl).hostname] : [];
  const allowed = { hosts: [host, ...publicHost, ...http.allowedHosts], origins };
  app.use((request: Request, response: Response, next: NextFunction) => {
    response.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
    checkHostAndOrigin(request.headers, allowed);
    next();
  });
  if (origins.length > 0) app.enableCors({ origin: origins });
}
