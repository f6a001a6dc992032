import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { AccessModule } from "../access/access.module.ts";
import { Access } from "../access/access.ts";
import { BrowserSessions } from "./browser-sessions.ts";
import { IssuerSignIn } from "./issuer-sign-in.ts";
import { IssuerController } from "./issuer.controller.ts";
import { SessionController } from "./session.controller.ts";

@Module({
  imports: [AccessModule],
  controllers: [SessionController, IssuerController],
  providers: [
    provide(IssuerSignIn, { oidc: setting("oidc") }),
    provide(BrowserSessions, { bus: shared("bus"), sessionKey: shared("sessionKey"), access: Access }),
  ],
  exports: [BrowserSessions],
})
export class DashboardModule {}
