import type { z } from "zod";

/** A question that one service asks another and waits for. It is not stored. */
export interface Query<Request extends { readonly tenant: string }, Reply> {
  readonly name: string;
  readonly request: z.ZodType<Request>;
  readonly reply: z.ZodType<Reply>;
}

export type RequestOf<Q> = Q extends Query<infer Request, unknown> ? Request : never;
export type ReplyOf<Q> = Q extends Query<{ tenant: string }, infer Reply> ? Reply : never;
