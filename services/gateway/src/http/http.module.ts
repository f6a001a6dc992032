import { Module } from "@nestjs/common";
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR, DiscoveryModule as NestDiscoveryModule } from "@nestjs/core";
import { AccessModule } from "../access/access.module.ts";
import { DashboardModule } from "../dashboard/dashboard.module.ts";
import { IdempotencyInterceptor } from "../idempotency/idempotency-interceptor.ts";
import { QuotaGuard } from "../quotas/quota-guard.ts";
import { QuotasModule } from "../quotas/quotas.module.ts";
import { ReserveInterceptor } from "../space/reserve-interceptor.ts";
import { CallGuard } from "./call-guard.ts";
import { HealthController } from "./health.controller.ts";
import { KeylessLimiter } from "./keyless-limiter.ts";
import { OpenRequests } from "./open-requests.ts";
import { ProblemFilter } from "./problem-filter.ts";

/** What every request goes through. */
@Module({
  imports: [NestDiscoveryModule, AccessModule, DashboardModule, QuotasModule],
  controllers: [HealthController],
  providers: [
    KeylessLimiter,
    OpenRequests,
    // Guards run in this order.
    { provide: APP_GUARD, useClass: CallGuard },
    { provide: APP_GUARD, useClass: QuotaGuard },
    { provide: APP_INTERCEPTOR, useClass: ReserveInterceptor },
    { provide: APP_INTERCEPTOR, useClass: IdempotencyInterceptor },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class HttpModule {}
