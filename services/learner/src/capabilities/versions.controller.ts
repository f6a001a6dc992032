import { Controller, Inject } from "@nestjs/common";
import {
  type LearnerReply as Reply,
  type LearnerRequest as Request,
  learnerQueries as queries,
} from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { CapabilityService } from "./capability-service.ts";
import { VersionService } from "./version-service.ts";

@Controller()
export class VersionsController {
  constructor(
    @Inject(CapabilityService) private readonly capabilities: CapabilityService,
    @Inject(VersionService) private readonly versions: VersionService,
  ) {}

  @OnQuery(queries.capabilityVersions)
  async list({ tenant, name }: Request<"capabilityVersions">): Reply<"capabilityVersions"> {
    return { versions: await this.capabilities.versions(tenant, name) };
  }

  @OnQuery(queries.compareVersions)
  compare(request: Request<"compareVersions">): Reply<"compareVersions"> {
    return this.versions.compare(request);
  }

  @OnQuery(queries.removeVersion)
  async remove(request: Request<"removeVersion">): Reply<"removeVersion"> {
    await this.versions.remove(request);
    return {};
  }

  @OnQuery(queries.exportCapabilities)
  async export(request: Request<"exportCapabilities">): Reply<"exportCapabilities"> {
    return { file: await this.versions.export(request) };
  }

  @OnQuery(queries.importCapabilities)
  import(request: Request<"importCapabilities">): Reply<"importCapabilities"> {
    return this.versions.import(request);
  }
}
