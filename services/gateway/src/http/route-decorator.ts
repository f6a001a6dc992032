import {
  createParamDecorator,
  HttpCode,
  RequestMapping,
  RequestMethod,
  Res,
  type Type,
} from "@nestjs/common";
import type { Response } from "express";
import type { Call, Reply, RouteSpec } from "./route.ts";

type Handler<Spec extends RouteSpec> = (
  call: Call<Spec>,
) => Promise<Reply<Spec> | (Spec extends { streams: string } ? void : never)>;

const specs = new WeakMap<object, RouteSpec>();

/** `CallGuard` has put it there. */
const AdmittedCall = createParamDecorator(
  (_data: unknown, context): unknown => context.switchToHttp().getResponse<Response>().locals.call,
);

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
    // Tells Nest not to send a reply of its own.
    if (spec.streams !== undefined) Res()(target, key, 1);
  };
}

export function routeOf(handler: object): RouteSpec | undefined {
  return specs.get(handler);
}

export function routesOf(controllers: readonly Type[]): RouteSpec[] {
  return controllers.flatMap(({ prototype }) =>
    Object.values(Object.getOwnPropertyDescriptors(prototype)).flatMap(({ value }) => routeOf(value) ?? []),
  );
}
