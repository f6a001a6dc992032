import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { ToolCaller } from "./tool-caller.ts";

@Module({
  providers: [
    provide(ToolCaller, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      control: shared("control"),
      logger: shared("logger"),
      chat: setting("chat"),
      catalogue: setting("catalogue"),
    }),
  ],
  exports: [ToolCaller],
})
export class ToolsModule {}
