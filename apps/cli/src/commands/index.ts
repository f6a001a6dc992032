import type { Command } from "commander";
import type { Cli } from "../core/cli.ts";

/** Adds the command's arguments, flags and action. */
type Define = (command: Command, cli: Cli) => void;

interface CommandEntry {
  readonly summary: string;
  load(): Promise<{ define: Define }>;
}

/** For a file of several short commands, which exports a function for each. */
function sharedFile<Name extends string>(load: () => Promise<Record<Name, Define>>) {
  return (name: Name) => async () => ({ define: (await load())[name] });
}

const answers = sharedFile(() => import("./decide/answers.ts"));
const runCommands = sharedFile(() => import("./steer/run-commands.ts"));
const maintenance = sharedFile(() => import("./administer/maintenance.ts"));

/** Every command, under its heading in the help. A command's file is loaded only when it is named. */
export const COMMANDS: Record<string, Record<string, CommandEntry>> = {
  "Set up": {
    init: { summary: "import the servers of your MCP clients", load: () => import("./set-up/init.ts") },
    doctor: {
      summary: "check the runtime, the stores and each server",
      load: () => import("./set-up/doctor.ts"),
    },
    login: { summary: "sign in to a server that uses OAuth", load: () => import("./set-up/login.ts") },
  },
  Serve: {
    serve: { summary: "serve HTTP and MCP", load: () => import("./serve/serve.ts") },
    mcp: { summary: "serve MCP on standard input and output", load: () => import("./serve/mcp.ts") },
    dashboard: {
      summary: "print a link that signs you in to the dashboard",
      load: () => import("./serve/dashboard.ts"),
    },
    stop: {
      summary: "stop the background process of this data folder",
      load: () => import("./serve/stop.ts"),
    },
  },
  Run: {
    demo: { summary: "plan and run an example", load: () => import("./run/demo.ts") },
    run: { summary: "run a program or a task list", load: () => import("./run/run.ts") },
    chat: { summary: "ask your own models, which use your tools", load: () => import("./run/chat.ts") },
    plan: { summary: "show how a program would run", load: () => import("./run/plan.ts") },
    runs: { summary: "list runs, newest first", load: () => import("./run/runs.ts") },
    show: { summary: "show a run", load: () => import("./run/show.ts") },
    watch: { summary: "follow a run, and answer it in place", load: () => import("./run/watch.ts") },
  },
  Decide: {
    approve: { summary: "approve calls or a checkpoint", load: answers("approve") },
    reject: { summary: "refuse what a run waits for", load: answers("reject") },
    answer: { summary: "answer a program's question", load: answers("answer") },
    retry: { summary: "send a write that is in doubt again", load: answers("retry") },
    resolve: { summary: "say that a write in doubt did happen", load: answers("resolve") },
    remembered: { summary: "list or forget lasting approvals", load: () => import("./decide/remembered.ts") },
  },
  Steer: {
    abort: { summary: "end a run, and run its undos", load: runCommands("abort") },
    pause: { summary: "hold a run", load: runCommands("pause") },
    resume: { summary: "let a paused run go on", load: runCommands("resume") },
    "inject-task": { summary: "add a task to a run", load: runCommands("injectTask") },
    "skip-task": { summary: "skip a task of a task list", load: runCommands("skipTask") },
    "skip-layer": { summary: "skip a layer of a task list", load: runCommands("skipLayer") },
    "modify-args": { summary: "replace the arguments of a call", load: runCommands("modifyArgs") },
    "update-state": { summary: "add to a run's messages or context", load: runCommands("updateState") },
    replan: { summary: "get or accept tasks for a new need", load: runCommands("replan") },
    fork: { summary: "rerun from a decision, answered anew", load: () => import("./steer/fork.ts") },
  },
  Audit: {
    export: { summary: "write runs' journals to a file", load: () => import("./audit/export.ts") },
    replay: { summary: "check a run against its journal", load: () => import("./audit/replay.ts") },
  },
  Discover: {
    suggest: { summary: "turn an intent into a workflow", load: () => import("./discover/suggest.ts") },
    types: {
      summary: "write TypeScript declarations of the tools",
      load: () => import("./discover/types.ts"),
    },
    discover: {
      summary: "find tools and capabilities for an intent",
      load: () => import("./discover/discover.ts"),
    },
    capabilities: {
      summary: "list, save or change capabilities",
      load: () => import("./discover/capabilities.ts"),
    },
  },
  Administer: {
    tenants: { summary: "list, create or delete tenants", load: () => import("./administer/tenants.ts") },
    keys: { summary: "list, issue or revoke keys", load: () => import("./administer/keys.ts") },
    servers: {
      summary: "list, register or remove upstream servers",
      load: () => import("./administer/servers.ts"),
    },
    policy: {
      summary: "set which calls ask first; accept changed tools",
      load: () => import("./administer/policy.ts"),
    },
    changes: { summary: "show who changed what", load: () => import("./administer/changes.ts") },
    secrets: { summary: "encrypt stored secrets under a new key", load: maintenance("secrets") },
    defaults: {
      summary: "show or set the tools that runs may call",
      load: () => import("./administer/defaults.ts"),
    },
    backup: {
      summary: "write the whole log, and its keys, to a file",
      load: () => import("./administer/backup.ts"),
    },
    restore: { summary: "fill an empty system from a backup", load: () => import("./administer/restore.ts") },
    quotas: { summary: "show or set quotas and retention", load: () => import("./administer/quotas.ts") },
    erase: { summary: "erase a run, and what was learned from it", load: maintenance("erase") },
    rebuild: { summary: "make every table again from the log", load: maintenance("rebuild") },
  },
};
