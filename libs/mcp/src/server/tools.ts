// What a model reads about Reprise in every conversation, so each word has a cost.
// The listed schemas are a summary; the strict ones below them say what is wrong when a call does not fit.
import { isSpecType, type Tool } from "@modelcontextprotocol/server";
import { answer, command, type DirectoryEntry, type ExposedTool, runRequest } from "@reprise/contracts";
import { z } from "zod";
import { serverList } from "./server-list.ts";

const IDEMPOTENCY_KEY_CHARS_MAX = 256;
const SERVER_LIST_TOKENS = 200;

const string = { type: "string" };
const object = { type: "object" };

const DISCOVER = `Call first. Finds tools and saved capabilities for a task, with TypeScript signatures for execute. \
As the intent, a server's name lists its tools, a tool's id gives its full signature, a capability's name its code. suggest drafts a program.`;

const EXECUTE = `Runs TypeScript that calls tools. Do the whole job in one program and return only what you need.
Put variable values in args and give an intent, so it can be reused. code is an async function body:
const { issues } = await mcp.tracker.search({ query: args.query });
return issues.map((issue) => issue.title);
mcp.server.tool(input) gives structured content, else parsed JSON, text or content blocks, or throws ToolError or \
PermissionError. In scope: capabilities.name(input), state, ask.human or ask.agent({question, choices?, schema?}), \
compensate({tool, args}) to undo on failure, console, timers, Buffer, crypto.subtle.digest. No import, fetch or process. \
Return image blocks to see them.
Risky calls wait for a person. Follow the reply's next: executing again repeats writes, unless idempotencyKey is the same.
continues: the id of a failed run to mend, without repeating its writes.
dryRun lists writes and any error, and sends none.
Instead of code: capability (a name), or tasks: [{id, tool: "server:tool", args?, dependsOn?}], \
where {$ref: "id.path"} in args is an earlier result.
options: mode "guided" to check each layer; permissionSet "readonly".`;

const CONTROL = `Follows up a run. Only a person can approve.
wait: until it ends or needs you.
page: read a large value at path (default /result) from offset.
answer: a decision whose audience is agent, with {action: "answer", value} or {action: "approve" | "reject", confidence?}.
fork: a new run with another answer to your decision.
command: {type, ...fields}: abort, pause, resume, inject_task {task}, skip_task {task}, skip_layer {layer}, \
modify_args {task, args}, update_state {messages?, context?}, replan {requirement, tasks?}.
state: its messages, tasks, decisions and context.
save: keep it as a capability, with optional name and intent.`;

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
      properties: {
        intent: string,
        limit: { type: "integer" },
        offset: { type: "integer" },
        suggest: { type: "boolean" },
      },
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

/** Clients refuse a whole list over one input schema that does not say that it is an object's. */
function listed(tool: ExposedTool): Tool {
  return { ...tool, inputSchema: { ...tool.inputSchema, type: "object" } };
}

export function toolsFor(servers: readonly DirectoryEntry[]): Tool[] {
  const description = `${DISCOVER}\n${serverList(servers, SERVER_LIST_TOKENS)}`.trim();
  return [
    ...TOOLS.map((tool) => (tool.name === "discover" ? { ...tool, description } : tool)),
    ...servers.flatMap(({ exposed = [] }) => exposed.map(listed)).filter(isSpecType.Tool),
  ];
}
