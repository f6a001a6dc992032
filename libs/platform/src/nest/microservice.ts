import {
  type DynamicModule,
  type ExceptionFilter,
  type INestApplication,
  type InjectionToken,
  Module,
  type Provider,
  type Type,
} from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import type { MicroserviceOptions } from "@nestjs/microservices";
import { throwError } from "rxjs";
import type { RunningService, ServiceContext } from "../context/context.ts";
import { BusTransport } from "./bus-transport.ts";
import { nestLogger } from "./nest-logger.ts";
import { contextProviders } from "./providers.ts";

export interface Microservice extends RunningService {
  get<Provided>(token: InjectionToken<Provided>): Provided;
}

/** Nest would otherwise replace every error with "Internal server error" before the transport saw it. */
const RETHROW: ExceptionFilter = { catch: (error: unknown) => throwError(() => error) };

@Module({})
class HostModule {}

/** Wraps a service's module so that what the process shares, and the providers given, can be injected anywhere in it. */
export function hostModule(
  service: Type | DynamicModule,
  context: ServiceContext,
  providers: readonly Provider[] = [],
): DynamicModule {
  const shared = [...contextProviders(context), ...providers];
  return { module: HostModule, global: true, imports: [service], providers: shared, exports: shared };
}

/**
 * Messages flow once the `onModuleInit` and `onApplicationBootstrap` hooks have finished. Stopping takes no more,
 * aborts `delivery.stopping`, waits for the handlers, and then calls the `onModuleDestroy` hooks.
 */
export async function startMicroservice(
  service: Type | DynamicModule,
  context: ServiceContext,
  options: { providers?: readonly Provider[] } = {},
): Promise<Microservice> {
  const app = await NestFactory.createMicroservice<MicroserviceOptions>(
    hostModule(service, context, options.providers),
    { strategy: new BusTransport(context), logger: nestLogger(context.logger), abortOnError: false },
  );
  app.useGlobalFilters(RETHROW);
  try {
    await app.listen();
  } catch (error) {
    await app.close();
    throw error;
  }
  let stopped: Promise<void> | undefined;
  return {
    get: (token) => app.get(token, { strict: false }),
    stop: () => (stopped ??= app.close()),
  };
}

/** Gives an HTTP application's controllers their messages until it is closed. Its guards and filters do not apply. */
export async function connectBus(app: INestApplication, context: ServiceContext): Promise<void> {
  const strategy = new BusTransport(context);
  // Deferred, or the handlers would be bound before the filter is set.
  const service = app.connectMicroservice<MicroserviceOptions>({ strategy }, { deferInitialization: true });
  await service.useGlobalFilters(RETHROW).listen();
}
