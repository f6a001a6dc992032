import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { AccessModule } from "../access/access.module.ts";
import { AmendmentsController } from "./amendments.controller.ts";
import { ServersController } from "./servers.controller.ts";
import { Servers } from "./servers.ts";

@Module({
  imports: [AccessModule],
  controllers: [ServersController, AmendmentsController],
  providers: [
    provide(Servers, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      control: shared("control"),
      vaultKey: shared("vaultKey"),
      encryptionKeys: shared("encryptionKeys"),
      liveConfig: shared("liveConfig"),
      tenantServers: setting("tenantServers"),
      catalogue: setting("catalogue"),
    }),
  ],
})
export class ServersModule {}
