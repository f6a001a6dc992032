import { Controller, Inject, Module } from "@nestjs/common";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { CONTEXT, type ServiceContext } from "@reprise/platform/context";
import { type HandOffDelivery, OnHandOff } from "@reprise/platform/nest";
import { Agent } from "./agent.ts";

const concurrency = ({ config }: ServiceContext): number => config.chat.slots;

@Controller()
class AgentController {
  readonly #agent: Agent;

  constructor(@Inject(CONTEXT) context: ServiceContext) {
    this.#agent = new Agent(context);
  }

  @OnHandOff(handOffs.chatAsked)
  asked({ message, ...ref }: MessageOf<typeof handOffs.chatAsked>): Promise<void> {
    return this.#agent.receive(ref, message);
  }

  @OnHandOff(handOffs.chatResumed, { concurrency })
  resumed(
    { tenant, conversation, isOrphaned = false }: MessageOf<typeof handOffs.chatResumed>,
    delivery: HandOffDelivery,
  ): Promise<void> {
    return this.#agent.resume({ tenant, conversation }, delivery, isOrphaned);
  }
}

@Module({ controllers: [AgentController] })
export class AgentModule {}
