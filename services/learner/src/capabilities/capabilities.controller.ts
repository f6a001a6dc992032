import { Controller, Inject } from "@nestjs/common";
import {
  type LearnerReply as Reply,
  type LearnerRequest as Request,
  learnerQueries as queries,
} from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { CapabilityService } from "./capability-service.ts";

@Controller()
export class CapabilitiesController {
  constructor(@Inject(CapabilityService) private readonly capabilities: CapabilityService) {}

  @OnQuery(queries.capabilities)
  async list({ tenant }: Request<"capabilities">): Reply<"capabilities"> {
    return { capabilities: await this.capabilities.list(tenant) };
  }

  @OnQuery(queries.capability)
  show({ tenant, name }: Request<"capability">): Reply<"capability"> {
    return this.capabilities.show(tenant, name);
  }

  @OnQuery(queries.saveCapability)
  save({ tenant, run, ...wanted }: Request<"saveCapability">): Reply<"saveCapability"> {
    return this.capabilities.save({ tenant, run }, wanted);
  }

  @OnQuery(queries.changeCapability)
  change({ tenant, name, change }: Request<"changeCapability">): Reply<"changeCapability"> {
    return this.capabilities.change(tenant, name, change);
  }

  @OnQuery(queries.removeCapability)
  async remove({ tenant, name }: Request<"removeCapability">): Reply<"removeCapability"> {
    await this.capabilities.remove(tenant, name);
    return {};
  }
}
