import type { Command } from "commander";
import type { Cli } from "../cli.ts";

export interface CommandEntry {
  readonly summary: string;
  /** `define` adds the command's arguments, flags and action. */
  load(): Promise<{ define(command: Command, cli: Cli): void }>;
}

/** Every command, under its heading in the help. A command's file is loaded only when it is named. */
export const COMMANDS: Record<string, Record<string, CommandEntry>> = {
  "Set up": {
    init: { summary: "import the servers of your MCP clients", load: () => import("./init.ts") },
    doctor: { summary: "check the runtime, the stores and each server", load: () => import("./doctor.ts") },
    login: { summary: "sign in to a server that uses OAuth", load: () => import("./login.ts") },
  },
  Serve: {
    serve: { summary: "serve HTTP and MCP", load: () => import("./serve.ts") },
    mcp: { summary: "serve MCP on standard input and output", load: () => import("./mcp.ts") },
    dashboard: {
      summary: "print a link that signs you in to the dashboard",
      load: () => import("./dashboard.ts"),
    },
    stop: { summary: "stop the background process of this data folder", load: () => import("./stop.ts") },
  },
  Run: {
    demo: { summary: "plan and run an example", load: () => import("./demo.ts") },
    run: { summary: "run a program or a task list", load: () => import("./run.ts") },
    chat: { summary: "ask your own models, which use your tools", load: () => import("./chat.ts") },
    plan: { summary: "show how a program would run", load: () => import("./plan.ts") },
    runs: { summary: "list runs, newest first", load: () => import("./runs.ts") },
    show: { summary: "show a run", load: () => import("./show.ts") },
    watch: { summary: "follow a run, and answer it in place", load: () => import("./watch.ts") },
  },
  Decide: {
    approve: { summary: "approve calls or a checkpoint", load: () => import("./approve.ts") },
    reject: { summary: "refuse what a run waits for", load: () => import("./reject.ts") },
    answer: { summary: "answer a program's question", load: () => import("./answer.ts") },
    retry: { summary: "send a write that is in doubt again", load: () => import("./retry.ts") },
    resolve: { summary: "say that a write in doubt did happen", load: () => import("./resolve.ts") },
    remembered: { summary: "list or forget lasting approvals", load: () => import("./remembered.ts") },
  },
  Steer: {
    abort: { summary: "end a run, and run its undos", load: () => import("./abort.ts") },
    pause: { summary: "hold a run", load: () => import("./pause.ts") },
    resume: { summary: "let a paused run go on", load: () => import("./resume.ts") },
    "inject-task": { summary: "add a task to a run", load: () => import("./inject-task.ts") },
    "skip-task": { summary: "skip a task of a task list", load: () => import("./skip-task.ts") },
    "skip-layer": { summary: "skip a layer of a task list", load: () => import("./skip-layer.ts") },
    "modify-args": { summary: "replace the arguments of a call", load: () => import("./modify-args.ts") },
    "update-state": {
      summary: "add to a run's messages or context",
      load: () => import("./update-state.ts"),
    },
    replan: { summary: "get or accept tasks for a new need", load: () => import("./replan.ts") },
    fork: { summary: "rerun from a decision, answered anew", load: () => import("./fork.ts") },
  },
  Audit: {
    export: { summary: "write runs' journals to a file", load: () => import("./export.ts") },
    replay: { summary: "check a run against its journal", load: () => import("./replay.ts") },
  },
  Discover: {
    suggest: { summary: "turn an intent into a workflow", load: () => import("./suggest.ts") },
    types: { summary: "write TypeScript declarations of the tools", load: () => import("./types.ts") },
    discover: { summary: "find tools and capabilities for an intent", load: () => import("./discover.ts") },
    capabilities: { summary: "list, save or change capabilities", load: () => import("./capabilities.ts") },
  },
  Administer: {
    tenants: { summary: "list, create or delete tenants", load: () => import("./tenants.ts") },
    keys: { summary: "list, issue or revoke keys", load: () => import("./keys.ts") },
    servers: { summary: "list, register or remove upstream servers", load: () => import("./servers.ts") },
    policy: { summary: "set which calls ask first; accept changed tools", load: () => import("./policy.ts") },
    changes: { summary: "show who changed what", load: () => import("./changes.ts") },
    secrets: { summary: "encrypt stored secrets under a new key", load: () => import("./secrets.ts") },
    defaults: { summary: "show or set the tools that runs may call", load: () => import("./defaults.ts") },
    backup: { summary: "write the whole log, and its keys, to a file", load: () => import("./backup.ts") },
    restore: { summary: "fill an empty system from a backup", load: () => import("./restore.ts") },
    quotas: { summary: "show or set quotas and retention", load: () => import("./quotas.ts") },
    erase: { summary: "erase a run, and what was learned from it", load: () => import("./erase.ts") },
    rebuild: { summary: "make every table again from the log", load: () => import("./rebuild.ts") },
  },
};
