import type { Config } from "@reprise/config";
import type { Request } from "express";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";
export const MCP_PATH = "/mcp";

/** As clients reach the gateway. */
export function originOf({ http }: Config, request: Request): string | undefined {
  const scheme = request.get("x-forwarded-proto") === "https" ? "https" : "http";
  return URL.parse(http.publicUrl ?? `${scheme}://${request.get("host")}`)?.origin;
}

/** The `WWW-Authenticate` header of a 401, from which an MCP client finds out where to get a token. */
export function challengeOf(config: Config, request: Request): string {
  const origin = config.oidc && originOf(config, request);
  const scopes = config.oidc?.scopes ?? [];
  const parameters = {
    realm: "reprise",
    error: request.get("authorization") && "invalid_token",
    resource_metadata: origin && origin + METADATA_PATH + (request.path === MCP_PATH ? MCP_PATH : ""),
    scope: scopes.join(" "),
  };
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `Bearer ${given.map(([name, value]) => `${name}="${value}"`).join(", ")}`;
}
