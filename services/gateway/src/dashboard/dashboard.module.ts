import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { AccessModule } from "../access/access.module.ts";
import { Access } from "../access/access.ts";
import { BrowserSessions } from "./browser-sessions.ts";
import { SessionController } from "./session.controller.ts";

@Module({
  imports: [AccessModule],
  controllers: [SessionController],
  providers: [
    provide(BrowserSessions, { bus: shared("bus"), secretKey: shared("secretKey"), access: Access }),
  ],
  exports: [BrowserSessions],
})
export class DashboardModule {}
