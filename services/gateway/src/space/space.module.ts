import { Controller, Inject, Module, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import { type LogStatus, logStatus } from "@reprise/contracts";
import { logStatusOf } from "@reprise/platform/context";
import { shared } from "@reprise/platform/nest";
import { Route } from "../routing/route-decorator.ts";
import { route } from "../routing/route.ts";

const CHECK_EVERY_MS = 5000;

const readLogStatus = route({
  method: "GET",
  path: "/v1/log",
  role: "operator",
  summary: "How much room the event log has, and whether it outlives a power loss",
  reply: logStatus,
});

/** It keeps checking, so that the reserve is held and the log warns although no request comes. */
@Controller()
class SpaceController implements OnModuleInit, OnModuleDestroy {
  #timer: NodeJS.Timeout | undefined;

  constructor(@Inject(shared("bus")) private readonly bus: Bus) {}

  onModuleInit(): void {
    const check = (): void => void this.bus.space.check();
    check();
    this.#timer = setInterval(check, CHECK_EVERY_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.#timer);
  }

  @Route(readLogStatus)
  status(): Promise<LogStatus> {
    return logStatusOf(this.bus);
  }
}

@Module({ controllers: [SpaceController] })
export class SpaceModule {}
