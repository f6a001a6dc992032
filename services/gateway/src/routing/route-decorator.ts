import {
  createParamDecorator,
  HttpCode,
  type NestInterceptor,
  RequestMapping,
  RequestMethod,
  Res,
  UseInterceptors,
} from "@nestjs/common";
import type { Response } from "express";
import { tap } from "rxjs";
import type { Call, Reply, RouteSpec } from "./route.ts";
import { setETag } from "./versions.ts";

type Handler<Spec extends RouteSpec> = (
  call: Call<Spec>,
) => Promise<Reply<Spec> | (Spec extends { streams: string } ? void : never)>;

const specs = new WeakMap<object, RouteSpec>();

/** `CallGuard` has put it there. */
const AdmittedCall = createParamDecorator(
  (_data: unknown, context): unknown => context.switchToHttp().getResponse<Response>().locals.call,
);

const etagInterceptor: NestInterceptor = {
  intercept: (context, next) =>
    next.handle().pipe(tap((reply) => setETag(context.switchToHttp().getResponse(), reply))),
};

/** Serves a route with a controller's method, whose argument and reply are checked against the route's schemas. */
export function Route<Spec extends RouteSpec>(spec: Spec) {
  return <Method extends Handler<Spec>>(
    target: object,
    key: string,
    descriptor: TypedPropertyDescriptor<Method>,
  ): void => {
    specs.set(descriptor.value as Method, spec);
    RequestMapping({ path: spec.path, method: RequestMethod[spec.method] })(target, key, descriptor);
    HttpCode(spec.status ?? 200)(target, key, descriptor);
    AdmittedCall()(target, key, 0);
    if (spec.etag) UseInterceptors(etagInterceptor)(target, key, descriptor);
    // Tells Nest not to send a reply of its own.
    if (spec.streams !== undefined) Res()(target, key, 1);
  };
}

export function routeOf(handler: object): RouteSpec | undefined {
  return specs.get(handler);
}

export function routesOf(controller: object): RouteSpec[] {
  const members = Object.values(Object.getOwnPropertyDescriptors(Object.getPrototypeOf(controller)));
  return members.flatMap(({ value }) => routeOf(value) ?? []);
}
