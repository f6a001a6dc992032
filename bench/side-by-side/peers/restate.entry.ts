// Restate: a handler for each shape and `ctx.run` for each call, over HTTP/2 so that no step suspends.
import { createServer } from "node:http2";
import { type Context, createEndpointHandler, RestatePromise, service } from "@restatedev/restate-sdk";
import { announce } from "../http.ts";
import { advance, read } from "../tool-client.ts";
import { indexes, type Job, type Shape } from "../workloads.ts";

async function chain(ctx: Context, job: Job): Promise<number> {
  let count = 0;
  for (let step = 0; step < job.calls; step++) count = await ctx.run("advance", () => advance(job, count));
  return count;
}

async function fanOut(ctx: Context, job: Job): Promise<string[]> {
  return RestatePromise.all(indexes(job.calls).map((index) => ctx.run("read", () => read(job, index))));
}

async function inOrder(ctx: Context, job: Job): Promise<string[]> {
  const values = [];
  for (const index of indexes(job.calls)) values.push(await ctx.run("read", () => read(job, index)));
  return values;
}

const handlers = { chain, fanOut, awaits: inOrder, loop: inOrder } satisfies Record<Shape, unknown>;

// The SDK's own `serve` would listen on every address.
await announce(createServer(createEndpointHandler({ services: [service({ name: "bench", handlers })] })));
