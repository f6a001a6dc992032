import { Controller, Inject, Module } from "@nestjs/common";
import { executorQueries, type Offer, type Preview, type RequestOf } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import { OnQuery, provide, shared } from "@reprise/platform/nest";
import { LifecycleModule, SANDBOX } from "../lifecycle/lifecycle.module.ts";
import { TOOLBOX, ToolsModule } from "../tools/tools.module.ts";
import { Previewer } from "./previewer.ts";

@Controller()
class PreviewController {
  constructor(@Inject(Previewer) private readonly previewer: Previewer) {}

  @OnQuery(executorQueries.preview)
  preview(request: RequestOf<typeof executorQueries.preview>): Promise<{ preview: Preview; offer: Offer }> {
    return this.previewer.preview(request);
  }

  @OnQuery(executorQueries.dryRun)
  dryRun({ submission }: RequestOf<typeof executorQueries.dryRun>): Promise<Preview> {
    return this.previewer.dryRun(submission);
  }
}

@Module({
  imports: [LifecycleModule, ToolsModule],
  controllers: [PreviewController],
  providers: [
    provide(Previewer, {
      bus: shared("bus"),
      control: shared("control"),
      messenger: shared("messenger"),
      journals: Journals,
      compiler: Compiler,
      sandbox: SANDBOX,
      toolbox: TOOLBOX,
    }),
  ],
  exports: [Previewer],
})
export class PreviewModule {}
