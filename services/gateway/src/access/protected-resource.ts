import type { Config } from "@reprise/config";
import { RefusedError } from "@reprise/contracts";
import type { Request } from "express";
import { z } from "zod";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";
export const MCP_PATH = "/mcp";

export const resourceMetadata = z.object({
  resource: z.string(),
  resource_name: z.string(),
  authorization_servers: z.array(z.string()),
  bearer_methods_supported: z.array(z.string()),
  scopes_supported: z.array(z.string()).optional(),
});

/** Tells an MCP client where to get a token (RFC 9728). */
export class ProtectedResource {
  constructor(private readonly settings: Pick<Config, "http" | "oidc">) {}

  metadata(request: Request, path: string): z.infer<typeof resourceMetadata> {
    const { oidc } = this.settings;
    if (!oidc) throw new RefusedError("not_found", "No OIDC issuer is configured. Use a key.");
    return {
      resource: `${this.#originOf(request)}${path}`,
      resource_name: "Reprise",
      authorization_servers: [oidc.issuer],
      bearer_methods_supported: ["header"],
      scopes_supported: oidc.scopes.length > 0 ? oidc.scopes : undefined,
    };
  }

  /** The `WWW-Authenticate` header of a 401. */
  challenge(request: Request): string {
    const { oidc } = this.settings;
    const origin = oidc && this.#originOf(request);
    const parameters = {
      realm: "reprise",
      error: request.get("authorization") && "invalid_token",
      resource_metadata: origin && origin + METADATA_PATH + (request.path === MCP_PATH ? MCP_PATH : ""),
      scope: oidc?.scopes.join(" "),
    };
    const given = Object.entries(parameters).filter(([, value]) => value);
    return `Bearer ${given.map(([name, value]) => `${name}="${value}"`).join(", ")}`;
  }

  /** As clients reach the gateway. */
  #originOf(request: Request): string | undefined {
    const scheme = request.get("x-forwarded-proto") === "https" ? "https" : "http";
    return URL.parse(this.settings.http.publicUrl ?? `${scheme}://${request.get("host")}`)?.origin;
  }
}
