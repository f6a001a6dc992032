import { Controller, Inject } from "@nestjs/common";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { type HandOffDelivery, OnHandOff } from "@reprise/platform/nest";
import { Agent } from "./agent.ts";

@Controller()
export class AgentController {
  constructor(@Inject(Agent) private readonly agent: Agent) {}

  @OnHandOff(handOffs.chatAsked)
  asked({ message, ...ref }: MessageOf<typeof handOffs.chatAsked>): Promise<void> {
    return this.agent.receive(ref, message);
  }

  @OnHandOff(handOffs.chatStopped)
  stopped({ message, by, ...ref }: MessageOf<typeof handOffs.chatStopped>): Promise<void> {
    return this.agent.stop(ref, message, by);
  }

  @OnHandOff(handOffs.chatResumed, { concurrency: ({ config }) => config.chat.slots })
  resumed(
    { tenant, conversation, isOrphaned = false }: MessageOf<typeof handOffs.chatResumed>,
    delivery: HandOffDelivery,
  ): Promise<void> {
    return this.agent.resume({ tenant, conversation }, delivery, isOrphaned);
  }
}
