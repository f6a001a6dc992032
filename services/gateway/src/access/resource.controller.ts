import { Controller, Inject } from "@nestjs/common";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { MCP_PATH, METADATA_PATH, ProtectedResource, resourceMetadata } from "./protected-resource.ts";

const ofGateway = route({
  method: "GET",
  path: METADATA_PATH,
  role: "public",
  summary: "Names the issuer whose tokens the gateway takes (RFC 9728)",
  reply: resourceMetadata,
});

const ofMcp = route({ ...ofGateway, path: METADATA_PATH + MCP_PATH, summary: "The same for the MCP server" });

@Controller()
export class ResourceController {
  constructor(@Inject(ProtectedResource) private readonly resource: ProtectedResource) {}

  @Route(ofGateway)
  async ofGateway({ request }: Call<typeof ofGateway>): Promise<Reply<typeof ofGateway>> {
    return this.resource.metadata(request, "");
  }

  @Route(ofMcp)
  async ofMcp({ request }: Call<typeof ofMcp>): Promise<Reply<typeof ofMcp>> {
    return this.resource.metadata(request, MCP_PATH);
  }
}
