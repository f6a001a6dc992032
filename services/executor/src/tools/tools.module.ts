import { Controller, Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import { executorQueries, type RequestOf } from "@reprise/contracts";
import { OnQuery, provide, provideFactory, setting, shared, type Token, token } from "@reprise/platform/nest";
import { ContentRequests } from "./content-requests.ts";
import { ContentController } from "./content.controller.ts";
import { createToolbox } from "./create-toolbox.ts";
import { SignInsController } from "./sign-ins.controller.ts";
import { SignIns } from "./sign-ins.ts";
import type { Toolbox } from "./toolbox.ts";
import { UpstreamFactory } from "./upstream-factory.ts";

export const TOOLBOX: Token<Toolbox> = token("toolbox");
/** Tests can stand in for the servers. */
export const GIVEN_TOOLBOX: Token<Toolbox | null> = token("given toolbox");

@Controller()
class CatalogueController {
  constructor(@Inject(TOOLBOX) private readonly toolbox: Toolbox) {}

  @OnQuery(executorQueries.ready)
  async ready(): Promise<object> {
    await this.toolbox.loaded;
    return {};
  }

  @OnQuery(executorQueries.catalogue)
  async catalogue({ tenant }: RequestOf<typeof executorQueries.catalogue>): Promise<object> {
    await this.toolbox.published(tenant);
    return {};
  }
}

/** Each tenant's servers, and the catalogue of their tools. */
@Module({
  controllers: [CatalogueController, ContentController, SignInsController],
  providers: [
    provide(UpstreamFactory, {
      bus: shared("bus"),
      secretKey: shared("secretKey"),
      vaultKey: shared("vaultKey"),
      encryptionKeys: shared("encryptionKeys"),
      formatCommand: shared("formatCommand"),
      limits: setting("limits"),
      decisions: setting("decisions"),
      tenantServers: setting("tenantServers"),
    }),
    provide(ContentRequests, { toolbox: TOOLBOX, bus: shared("bus") }),
    provide(SignIns, { toolbox: TOOLBOX, upstreams: UpstreamFactory, bus: shared("bus") }),
    provideFactory(
      TOOLBOX,
      {
        given: GIVEN_TOOLBOX,
        bus: shared("bus"),
        control: shared("control"),
        logger: shared("logger"),
        meter: shared("meter"),
        tracer: shared("tracer"),
        liveConfig: shared("liveConfig"),
        catalogue: setting("catalogue"),
        upstreams: UpstreamFactory,
      },
      ({ given, ...dependencies }: Parameters<typeof createToolbox>[0] & { given: Toolbox | null }) =>
        given ?? createToolbox(dependencies),
    ),
  ],
  exports: [TOOLBOX],
})
export class ToolsModule implements OnModuleDestroy {
  constructor(@Inject(TOOLBOX) private readonly toolbox: Toolbox) {}

  onModuleDestroy(): Promise<void> {
    return this.toolbox.close();
  }
}
