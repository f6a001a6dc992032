// LangGraph: a graph for each shape and a node visit for each call, on its Postgres checkpointer.
import { Annotation, END, Send, START, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { serve } from "../http.ts";
import { advance, read } from "../tool-client.ts";
import { indexes, type Job, type Shape } from "../workloads.ts";

const checkpointer = PostgresSaver.fromConnString(process.argv[2] ?? "");
await checkpointer.setup();

const Counting = Annotation.Root({ job: Annotation<Job>, count: Annotation<number> });
const Reading = Annotation.Root({
  job: Annotation<Job>,
  values: Annotation<string[]>({ reducer: (all, more) => [...all, ...more], default: () => [] }),
});

const chain = new StateGraph(Counting)
  .addNode("advance", async ({ job, count }) => ({ count: await advance(job, count) }))
  .addEdge(START, "advance")
  .addConditionalEdges("advance", ({ job, count }) => (count < job.calls ? "advance" : END))
  .compile({ checkpointer });

const fanOut = new StateGraph(Reading)
  .addNode("read", async ({ job, index }: { job: Job; index: number }) => ({
    values: [await read(job, index)],
  }))
  .addConditionalEdges(START, ({ job }) =>
    indexes(job.calls).map((index) => new Send("read", { job, index })),
  )
  .compile({ checkpointer });

const inOrder = new StateGraph(Reading)
  .addNode("read", async ({ job, values }) => ({ values: [await read(job, values.length)] }))
  .addEdge(START, "read")
  .addConditionalEdges("read", ({ job, values }) => (values.length < job.calls ? "read" : END))
  .compile({ checkpointer });

/** By default the next step starts before the last is saved, which the other engines never allow. */
const optionsOf = ({ key, calls }: Job) =>
  ({ configurable: { thread_id: key }, durability: "sync", recursionLimit: calls + 2 }) as const;

const readInOrder = async (job: Job) => (await inOrder.invoke({ job }, optionsOf(job))).values;

const handlers: Record<Shape, (job: Job) => Promise<unknown>> = {
  chain: async (job) => (await chain.invoke({ job, count: 0 }, optionsOf(job))).count,
  fanOut: async (job) => (await fanOut.invoke({ job }, optionsOf(job))).values,
  awaits: readInOrder,
  loop: readInOrder,
};
await serve(handlers);
