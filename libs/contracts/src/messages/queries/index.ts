// Every request/reply between services, with its schemas in the files beside this one. Replicas of the executor also
// ask one another about the runs that they hold, which no other service takes part in.
import type { z } from "zod";

export * from "./compiler.ts";
export * from "./executor.ts";
export * from "./gateway.ts";
export * from "./learner.ts";
export * from "./prediction.ts";

/** A question that one service asks another and waits for. It is not stored. */
export interface Query<Request extends { readonly tenant: string }, Reply> {
  readonly name: string;
  readonly request: z.ZodType<Request>;
  readonly reply: z.ZodType<Reply>;
}

export type RequestOf<Q> = Q extends Query<infer Request, unknown> ? Request : never;
export type ReplyOf<Q> = Q extends Query<{ tenant: string }, infer Reply> ? Reply : never;

/** Which services each service asks. There is no cycle, so no two can wait for one another. */
export const QUERY_EDGES: Readonly<Record<string, readonly string[]>> = {
  agent: ["executor", "gateway"],
  gateway: ["analyzer", "executor", "learner", "optimizer"],
  executor: ["analyzer", "learner", "optimizer"],
  analyzer: ["learner"],
  optimizer: [],
  learner: [],
};
