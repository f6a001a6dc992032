import { Controller, Inject } from "@nestjs/common";
import { RefusedError } from "@reprise/contracts";
import { CONTEXT, type ServiceContext } from "@reprise/platform/context";
import type { Request } from "express";
import { z } from "zod";
import { Route } from "../http/route-decorator.ts";
import { type Call, type Reply, route } from "../http/route.ts";
import { MCP_PATH, METADATA_PATH, originOf } from "./challenge.ts";

const ofGateway = route({
  method: "GET",
  path: METADATA_PATH,
  role: "public",
  summary: "Names the issuer whose tokens the gateway takes (RFC 9728)",
  reply: z.object({
    resource: z.string(),
    resource_name: z.string(),
    authorization_servers: z.array(z.string()),
    bearer_methods_supported: z.array(z.string()),
    scopes_supported: z.array(z.string()).optional(),
  }),
});

const ofMcp = route({ ...ofGateway, path: METADATA_PATH + MCP_PATH, summary: "The same for the MCP server" });

@Controller()
export class ResourceController {
  constructor(@Inject(CONTEXT) private readonly context: ServiceContext) {}

  @Route(ofGateway)
  async ofGateway({ request }: Call<typeof ofGateway>): Promise<Reply<typeof ofGateway>> {
    return this.metadata(request, "");
  }

  @Route(ofMcp)
  async ofMcp({ request }: Call<typeof ofMcp>): Promise<Reply<typeof ofMcp>> {
    return this.metadata(request, MCP_PATH);
  }

  private metadata(request: Request, path: string): Reply<typeof ofGateway> {
    const { config } = this.context;
    if (!config.oidc) throw new RefusedError("not_found", "No OIDC issuer is configured. Use a key.");
    const { issuer, scopes } = config.oidc;
    return {
      resource: `${originOf(config, request)}${path}`,
      resource_name: "Reprise",
      authorization_servers: [issuer],
      bearer_methods_supported: ["header"],
      scopes_supported: scopes.length > 0 ? scopes : undefined,
    };
  }
}
