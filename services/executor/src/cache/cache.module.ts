import { Controller, Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import { type CacheStatistics, executorQueries, type RequestOf } from "@reprise/contracts";
import { OnQuery, provide, provideFactory, setting, shared, type Token, token } from "@reprise/platform/nest";
import type { ReadCache } from "../calls/read-cache.ts";
import { Speculator } from "../speculation/speculator.ts";
import { TOOLBOX, ToolsModule } from "../tools/tools.module.ts";
import { ResultCache } from "./result-cache.ts";

/** In the order in which a read tries them. */
export const READ_CACHES: Token<readonly ReadCache[]> = token("read caches");
const SPECULATOR = token<Speculator>("speculator");

@Controller()
class CacheController {
  constructor(@Inject(ResultCache) private readonly cache: ResultCache) {}

  @OnQuery(executorQueries.cache)
  async statistics({ tenant }: RequestOf<typeof executorQueries.cache>): Promise<CacheStatistics> {
    return this.cache.statistics(tenant);
  }
}

/** The ways to answer a read without sending it then. */
@Module({
  imports: [ToolsModule],
  controllers: [CacheController],
  providers: [
    provide(ResultCache, {
      bus: shared("bus"),
      control: shared("control"),
      meter: shared("meter"),
      settings: setting("cache"),
      toolbox: TOOLBOX,
    }),
    provideFactory(
      SPECULATOR,
      {
        bus: shared("bus"),
        messenger: shared("messenger"),
        logger: shared("logger"),
        settings: setting("speculation"),
        toolbox: TOOLBOX,
      },
      Speculator.start,
    ),
    {
      provide: READ_CACHES,
      inject: [ResultCache, SPECULATOR],
      useFactory: (...caches: ReadCache[]) => caches,
    },
  ],
  exports: [ResultCache, READ_CACHES],
})
export class CacheModule implements OnModuleDestroy {
  constructor(@Inject(SPECULATOR) private readonly speculator: Speculator) {}

  onModuleDestroy(): Promise<void> {
    return this.speculator.stop();
  }
}
