// The breaking changes between two states of the public interfaces.
import { role } from "@reprise/contracts";
import type { Content, Interfaces, OpenApi, Operation } from "./interfaces.ts";
import { type Direction, type Schema, schemaBreaks } from "./schema-breaks.ts";

const ROLES: readonly string[] = ["public", ...role.options];

/** Everything named before must still be there, and is then compared. */
function eachBreaks<Item>(
  before: Readonly<Record<string, Item>>,
  after: Readonly<Record<string, Item>>,
  place: (name: string) => string,
  compare: (place: string, before: Item, after: Item) => string[],
): string[] {
  return Object.entries(before).flatMap(([name, old]) => {
    const next = after[name];
    return next === undefined ? [`${place(name)}: is gone`] : compare(place(name), old, next);
  });
}

function contentBreaks(
  place: string,
  before: Content | undefined,
  after: Content | undefined,
  direction: Direction,
): string[] {
  return eachBreaks(
    before?.content ?? {},
    after?.content ?? {},
    (type) => (type === "application/json" ? place : `${place} ${type}`),
    (name, old, next) => schemaBreaks(name, old.schema ?? {}, next.schema ?? {}, direction),
  );
}

/** A path's own parameters are part of its name. */
function parametersOf({ parameters }: Operation): Schema {
  const named = parameters.filter((one) => one.in !== "path");
  return {
    type: "object",
    properties: Object.fromEntries(named.map(({ name, schema }) => [name, schema])),
    required: named.filter(({ required }) => required).map(({ name }) => name),
  };
}

function operationBreaks(route: string, before: Operation, after: Operation): string[] {
  const isStricter = ROLES.indexOf(after["x-role"]) > ROLES.indexOf(before["x-role"]);
  const newBody = before.requestBody ? undefined : after.requestBody?.content?.["application/json"]?.schema;
  return [
    ...(isStricter ? [`${route}: now needs the role ${after["x-role"]}`] : []),
    ...(newBody?.required?.length ? [`${route}: now needs a body`] : []),
    ...schemaBreaks(`${route} parameters`, parametersOf(before), parametersOf(after), "input"),
    ...contentBreaks(`${route} body`, before.requestBody, after.requestBody, "input"),
    ...eachBreaks(
      before.responses,
      after.responses,
      (status) => `${route} reply ${status}`,
      (place, old, next) => contentBreaks(place, old, next, "output"),
    ),
  ];
}

/** By method and path. What a path calls its parameters is nothing to a caller. */
function routesOf({ paths }: OpenApi): Record<string, Operation> {
  return Object.fromEntries(
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, one]) => [
        `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "*")}`,
        one,
      ]),
    ),
  );
}

export function interfaceBreaks(before: Interfaces, after: Interfaces): string[] {
  const inputBreaks = (part: "cli" | "config" | "mcp", prefix: string) =>
    eachBreaks(
      before[part],
      after[part],
      (name) => prefix + name,
      (place, old, next) => schemaBreaks(place, old, next, "input"),
    );
  return [
    ...eachBreaks(routesOf(before.openapi), routesOf(after.openapi), (route) => route, operationBreaks),
    ...eachBreaks(
      before.openapi.components.responses,
      after.openapi.components.responses,
      (name) => `reply ${name}`,
      (place, old, next) => contentBreaks(place, old, next, "output"),
    ),
    ...inputBreaks("cli", ""),
    ...inputBreaks("config", "configuration "),
    ...inputBreaks("mcp", "MCP tool "),
  ];
}
