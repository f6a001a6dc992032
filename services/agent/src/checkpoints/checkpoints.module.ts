import { Controller, Inject, Module } from "@nestjs/common";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { type HandOffDelivery, OnHandOff, provide, setting, shared } from "@reprise/platform/nest";
import { CheckpointAnswerer } from "./checkpoint-answerer.ts";

@Controller()
class CheckpointsController {
  constructor(@Inject(CheckpointAnswerer) private readonly answerer: CheckpointAnswerer) {}

  @OnHandOff(handOffs.checkpointReferred, { concurrency: ({ config }) => config.chat.slots })
  referred(message: MessageOf<typeof handOffs.checkpointReferred>, delivery: HandOffDelivery): Promise<void> {
    return this.answerer.answer(message, delivery.stopping);
  }
}

@Module({
  controllers: [CheckpointsController],
  providers: [
    provide(CheckpointAnswerer, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      models: setting("models"),
    }),
  ],
})
export class CheckpointsModule {}
