import { problem } from "@reprise/contracts";
import { z } from "zod";
import { idempotency } from "../routing/parameters.ts";
import { type RouteSpec, storesReplies } from "../routing/route.ts";

type Schema = z.core.JSONSchema.BaseSchema;

function jsonSchema(schema: z.ZodType, io: "input" | "output"): Schema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function parameters(place: "path" | "query" | "header", schema: z.ZodObject | undefined): object[] {
  if (!schema) return [];
  const { properties = {}, required = [] } = jsonSchema(schema, "input");
  return Object.entries(properties).map(([name, one]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema: one,
  }));
}

function operation(spec: RouteSpec): object {
  const content = {
    ...(spec.reply && { "application/json": { schema: jsonSchema(spec.reply, "output") } }),
    ...(spec.streams !== undefined && { [spec.streams]: {} }),
  };
  return {
    summary: spec.summary,
    "x-role": spec.role,
    ...(spec.role === "public" && { security: [] }),
    parameters: [
      ...parameters("path", spec.params),
      ...parameters("query", spec.query),
      ...parameters("header", spec.headers),
      ...parameters("header", storesReplies(spec) ? idempotency : undefined),
    ],
    ...(spec.body && {
      requestBody: { content: { "application/json": { schema: jsonSchema(spec.body, "input") } } },
    }),
    responses: {
      [spec.status ?? 200]: { description: "Success", content },
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

export function openApiDocument(routes: readonly RouteSpec[], version: string): Record<string, unknown> {
  const paths: Record<string, Record<string, object>> = {};
  for (const spec of routes) {
    (paths[spec.path.replace(/:(\w+)/g, "{$1}")] ??= {})[spec.method.toLowerCase()] = operation(spec);
  }
  const content = { "application/problem+json": { schema: jsonSchema(problem, "output") } };
  return {
    openapi: "3.1.0",
    info: { title: "Reprise", version },
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: { key: { type: "http", scheme: "bearer" } },
      responses: { Problem: { description: "A refusal or a fault", content } },
    },
  };
}
