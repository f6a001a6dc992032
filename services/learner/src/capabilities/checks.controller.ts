import { Controller, Inject } from "@nestjs/common";
import {
  type LearnerReply as Reply,
  type LearnerRequest as Request,
  learnerQueries as queries,
} from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { CapabilityChecks } from "./capability-checks.ts";

@Controller()
export class ChecksController {
  constructor(@Inject(CapabilityChecks) private readonly checks: CapabilityChecks) {}

  @OnQuery(queries.recordCheck)
  record({ tenant, name, check }: Request<"recordCheck">): Reply<"recordCheck"> {
    return this.checks.record(tenant, name, check);
  }

  @OnQuery(queries.unaskedImport)
  async unaskedImport({ tenant, name }: Request<"unaskedImport">): Reply<"unaskedImport"> {
    return { name: await this.checks.unaskedImport(tenant, name) };
  }
}
