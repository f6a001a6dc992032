import { Inject, Module, type OnApplicationShutdown } from "@nestjs/common";
import { provide, setting, shared, token } from "@reprise/platform/nest";
import { AccessController } from "./access.controller.ts";
import { Access } from "./access.ts";
import { ProtectedResource } from "./protected-resource.ts";
import { ResourceController } from "./resource.controller.ts";

export const OPERATOR_KEY = token<string>("operatorKey");

@Module({
  controllers: [AccessController, ResourceController],
  providers: [
    provide(Access, {
      bus: shared("bus"),
      deletions: shared("deletions"),
      logger: shared("logger"),
      oidc: setting("oidc"),
      operatorKey: OPERATOR_KEY,
    }),
    provide(ProtectedResource, { http: setting("http"), oidc: setting("oidc") }),
  ],
  exports: [Access, ProtectedResource],
})
export class AccessModule implements OnApplicationShutdown {
  constructor(@Inject(Access) private readonly access: Access) {}

  onApplicationShutdown(): Promise<void> {
    return this.access.close();
  }
}
