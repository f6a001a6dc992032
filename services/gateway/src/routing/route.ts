// A route is declared once, as data. Routing, access, validation and the OpenAPI document all follow from it.
import type { IncomingHttpHeaders } from "node:http";
import type { Principal, Role } from "@reprise/contracts";
import type { Request, Response } from "express";
import type { z } from "zod";

export interface RouteSpec {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With parameters as `:name`. */
  readonly path: string;
  /** The least role that may call it. */
  readonly role: Role | "public";
  readonly summary: string;
  /** A POST that a tenant's key may make counts against its tenant's request rate, unless this is set. */
  readonly unmetered?: true;
  /** It adds to the tenant's stored bytes, so that quota refuses it too. */
  readonly stores?: true;
  /** It can lead to freeing space, so it may use the reserve of a log that is full. Any DELETE may. */
  readonly frees?: true;
  /** Serving it twice does no harm: it only reads, or its handler names what it starts by the idempotency key. */
  readonly idempotent?: true;
  /** The reply's `version` is also sent as its ETag. */
  readonly etag?: true;
  readonly params?: z.ZodObject;
  /** Its values arrive as text. */
  readonly query?: z.ZodObject;
  /** By their names in lower case. */
  readonly headers?: z.ZodObject;
  /** A request without a body is read as `{}`. */
  readonly body?: z.ZodType;
  /** Of the JSON that the handler returns. */
  readonly reply?: z.ZodType;
  /** The media type of a reply that the handler writes to `response` itself. */
  readonly streams?: string;
  /** Of a success. 200 unless given. */
  readonly status?: number;
}

type Parsed<Spec, Part extends string> =
  Spec extends Record<Part, infer Schema> ? z.output<Schema> : undefined;

/** A request that has been authenticated, authorized and validated. */
export interface Call<Spec extends RouteSpec> {
  readonly who: Spec["role"] extends "public" ? undefined : Principal;
  readonly params: Parsed<Spec, "params">;
  readonly query: Parsed<Spec, "query">;
  readonly headers: Spec extends { headers: infer Schema } ? z.output<Schema> : IncomingHttpHeaders;
  readonly body: Parsed<Spec, "body">;
  /** Aborts when the caller goes away or the gateway stops. */
  readonly signal: AbortSignal;
  readonly request: Request;
  readonly response: Response;
}

export type Reply<Spec extends RouteSpec> = Spec extends { reply: infer Schema } ? z.output<Schema> : void;

/** Whether a repeat with the same idempotency key is given the stored reply, and never reaches the handler. */
export function storesReplies({ method, role, idempotent, streams }: RouteSpec): boolean {
  return method !== "GET" && role !== "public" && !idempotent && streams === undefined;
}

export function route<const Spec extends RouteSpec>(spec: Spec): Spec {
  return spec;
}
