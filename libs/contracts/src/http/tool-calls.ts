// Direct calls of exposed tools, and following a run on behalf of an MCP client.
import { z } from "zod";
import { runId } from "../identity.ts";
import { jsonObject } from "../json.ts";
import { serverSummary } from "./content.ts";
import { runView } from "./run-view.ts";

/** As MCP lists it. All but the name is the server's own. */
const exposedTool = z.object({
  name: z.string(),
  title: z.string().optional(),
  description: z.string(),
  inputSchema: jsonObject,
  outputSchema: jsonObject.optional(),
  annotations: jsonObject.optional(),
});
export type ExposedTool = z.infer<typeof exposedTool>;

export const directoryEntry = serverSummary.extend({ exposed: z.array(exposedTool).optional() });
export type DirectoryEntry = z.infer<typeof directoryEntry>;

export const exposedCallRequest = z.strictObject({ name: z.string(), arguments: jsonObject.optional() });
export type ExposedCallRequest = z.infer<typeof exposedCallRequest>;

/** A run, for the key that started it. */
export const ownRun = z.object({
  run: runView,
  /** What it is doing, in a few words. */
  activity: z.string(),
  updatedAt: z.number(),
  /** It has put a decision to the agent, which is open or has been made. */
  hasAskedAgent: z.boolean(),
  /** If it calls an exposed tool. `result` is the whole MCP result, once the server has given one. */
  exposed: z
    .object({ server: z.string(), outputSchema: jsonObject.optional(), result: jsonObject.optional() })
    .optional(),
});
export type OwnRun = z.infer<typeof ownRun>;

/** `joined` names the run of the same call made earlier, whose outcome has not been given yet. */
export const exposedCall = z.union([ownRun, z.object({ joined: runId })]);
export type ExposedCall = z.infer<typeof exposedCall>;

/** An idempotency key names a run that is about to be submitted. */
export const progressRequest = z.union([
  z.strictObject({ run: runId }),
  z.strictObject({ idempotencyKey: z.string().min(1) }),
]);
export type ProgressRequest = z.infer<typeof progressRequest>;

/** What a server says of a call that is under way. */
const toolProgress = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});
export type ToolProgress = z.infer<typeof toolProgress>;

/** Executors broadcast it under this name, as `callProgress`. */
export const CALL_PROGRESS = "call.progress";
export const callProgress = toolProgress.extend({ run: z.string(), tool: z.string() });
export type CallProgress = z.infer<typeof callProgress>;

/** `ready` opens a stream: from then on no tool's progress is missed. */
export type RunProgress =
  | { readonly kind: "ready" }
  | { readonly kind: "run"; readonly message: string }
  | ({ readonly kind: "tool" } & CallProgress);
