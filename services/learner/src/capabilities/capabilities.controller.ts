import { Controller, Inject } from "@nestjs/common";
import { learnerQueries as queries } from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { LEARNER, type LearnerCore } from "../core.ts";
import type { Reply, Request } from "../learner.controller.ts";
import { match } from "./matching.ts";

const SUGGESTIONS_MAX = 5;

@Controller()
export class CapabilitiesController {
  readonly #core: LearnerCore;

  constructor(@Inject(LEARNER) core: LearnerCore) {
    this.#core = core;
  }

  @OnQuery(queries.capabilities)
  async list({ tenant }: Request<"capabilities">): Reply<"capabilities"> {
    return { capabilities: await this.#core.library.list(tenant) };
  }

  @OnQuery(queries.capability)
  show({ tenant, name }: Request<"capability">): Reply<"capability"> {
    return this.#core.library.show(tenant, name);
  }

  @OnQuery(queries.saveCapability)
  save({ tenant, run, ...wanted }: Request<"saveCapability">): Reply<"saveCapability"> {
    return this.#core.library.save({ tenant, run }, wanted);
  }

  @OnQuery(queries.changeCapability)
  change({ tenant, name, change }: Request<"changeCapability">): Reply<"changeCapability"> {
    return this.#core.library.change(tenant, name, change);
  }

  @OnQuery(queries.removeCapability)
  async remove({ tenant, name }: Request<"removeCapability">): Reply<"removeCapability"> {
    await this.#core.library.remove(tenant, name);
    return {};
  }

  @OnQuery(queries.match)
  async match({ tenant, intent, args }: Request<"match">): Reply<"match"> {
    const { discovery, memories } = this.#core;
    const { tools, capabilities } = await discovery.discover(tenant, intent, SUGGESTIONS_MAX);
    const result = match(await memories.stale(tenant), intent, args, capabilities);
    if (result.kind === "matched") return result;
    const suggestions = {
      capabilities: capabilities.map(({ name, intent, parameters, score }) => ({
        name,
        intent,
        parameters,
        score,
      })),
      tools: tools.map(({ id, score }) => ({ id, score })),
    };
    return { ...result, suggestions };
  }
}
