// What a model reads about Reprise in every conversation, so each word has a cost.
// The listed schemas are a summary; the strict ones below them say what is wrong when a call does not fit.
import type { Tool } from "@modelcontextprotocol/server";
import { answer, command, runRequest } from "@reprise/contracts";
import { z } from "zod";

const IDEMPOTENCY_KEY_CHARS_MAX = 256;

const string = { type: "string" };
const object = { type: "object" };

const DISCOVER = `Finds tools and saved capabilities for a task, with TypeScript signatures to use in execute. \
Call it first. A tool's id as the intent gives its full signature. suggest adds a draft program.`;

const EXECUTE = `Runs TypeScript that calls tools. Do the whole job in one program and return only what you need.
code is an async function body:
const { issues } = await mcp.tracker.search({ query: args.query });
return issues.filter((issue) => issue.open).map((issue) => issue.title);
mcp.<server>.<tool>(input) gives structured content, else parsed JSON, text or content blocks. It throws ToolError, \
or PermissionError if refused. Also in scope: capabilities.<name>(input), args, state, \
ask.human or ask.agent({ question, choices?, schema? }), compensate({ tool, args }) to undo on failure, console.log, \
setTimeout. No import, fetch or process. Return image blocks to see them.
Risky calls wait for a person's approval. If status is running or waiting, follow the reply's "next": executing again \
would repeat writes, unless idempotencyKey is the same.
Give intent, so that good programs become capabilities. In place of code: capability (a name), or tasks: \
[{ id, tool: "server:tool", args?, dependsOn? }], where { "$ref": "id.path" } in args is an earlier result.
To mend a failed run, give its id as continues: its writes are not repeated.
dryRun lists its writes and any error, and sends none.
options: mode "guided" to check each layer; permissionSet "readonly".`;

const CONTROL = `Follows up a run. It cannot approve: only a person can. Actions:
wait: until the run ends or needs you.
page: read a large value at path (JSON Pointer, default "/result") from offset.
answer: a decision whose audience is agent, with answer { action: "answer", value } or, at a checkpoint, \
{ action: "approve" | "reject", confidence? }.
fork: a new run that gives your earlier decision another answer.
command: { type: "abort" | "pause" | "resume" }, { type: "inject_task", task }, { type: "skip_task", task }, \
{ type: "skip_layer", layer }, { type: "modify_args", task, args }, { type: "update_state", messages?, context? }, \
{ type: "replan", requirement, tasks? }.
state: its messages, tasks, decisions and context.
save: keep a completed run as a capability, optionally with name and intent.`;

const ofRun = z.strictObject({ run: z.string().min(1) });
const answering = ofRun.extend({ decision: z.string().min(1), answer });

export const controlInput = z.discriminatedUnion("action", [
  ofRun.extend({ action: z.literal("wait") }),
  ofRun.extend({
    action: z.literal("page"),
    path: z.string().max(1000).default("/result"),
    offset: z.number().int().nonnegative().default(0),
  }),
  answering.extend({ action: z.literal("answer") }),
  answering.extend({ action: z.literal("fork") }),
  ofRun.extend({ action: z.literal("command"), command }),
  ofRun.extend({ action: z.literal("state") }),
  ofRun.extend({ action: z.literal("save"), name: z.string().optional(), intent: z.string().optional() }),
]);
export type ControlInput = z.infer<typeof controlInput>;

export const executeInput = runRequest.safeExtend({
  idempotencyKey: z.string().min(1).max(IDEMPOTENCY_KEY_CHARS_MAX).optional(),
  dryRun: z.boolean().optional(),
});

export const TOOLS: readonly Tool[] = [
  {
    name: "discover",
    description: DISCOVER,
    inputSchema: {
      type: "object",
      properties: { intent: string, limit: { type: "integer" }, suggest: { type: "boolean" } },
      required: ["intent"],
    },
    annotations: { readOnlyHint: true },
  },
  {
    name: "execute",
    description: EXECUTE,
    inputSchema: {
      type: "object",
      properties: {
        code: string,
        args: object,
        intent: string,
        capability: string,
        tasks: { type: "array", items: object },
        options: object,
        continues: string,
        idempotencyKey: string,
        dryRun: { type: "boolean" },
      },
    },
  },
  {
    name: "control",
    description: CONTROL,
    inputSchema: {
      type: "object",
      properties: {
        run: string,
        action: { ...string, enum: controlInput.options.map(({ shape }) => shape.action.value) },
        path: string,
        offset: { type: "integer" },
        decision: string,
        answer: object,
        command: object,
        name: string,
        intent: string,
      },
      required: ["run", "action"],
    },
  },
];
