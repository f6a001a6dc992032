import type { Command } from "commander";
import type { Cli } from "../core/cli.ts";

/** Adds the command's arguments, flags and action. */
type Define = (command: Command, cli: Cli) => void;
type CommandEntry = readonly [summary: string, load: () => Promise<{ define: Define }>];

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
    init: ["import the servers of your MCP clients", () => import("./set-up/init.ts")],
    doctor: ["check the runtime, the stores and each server", () => import("./set-up/doctor.ts")],
    login: ["sign in to a server that uses OAuth", () => import("./set-up/login.ts")],
    logout: ["delete your tokens for a server", () => import("./set-up/logout.ts")],
  },
  Serve: {
    serve: ["serve HTTP and MCP", () => import("./serve/serve.ts")],
    mcp: ["serve MCP on standard input and output", () => import("./serve/mcp.ts")],
    dashboard: ["print a link that signs you in to the dashboard", () => import("./serve/dashboard.ts")],
    stop: ["stop the background process of this data folder", () => import("./serve/stop.ts")],
  },
  Run: {
    demo: ["plan and run an example", () => import("./run/demo.ts")],
    run: ["run a program or a task list", () => import("./run/run.ts")],
    chat: ["ask your own models, which use your tools", () => import("./run/chat.ts")],
    plan: ["show how a program would run", () => import("./run/plan.ts")],
    runs: ["list runs, newest first", () => import("./run/runs.ts")],
    show: ["show a run", () => import("./run/show.ts")],
    watch: ["follow a run, and answer it in place", () => import("./run/watch.ts")],
  },
  Decide: {
    approve: ["approve calls or a checkpoint", answers("approve")],
    reject: ["refuse what a run waits for", answers("reject")],
    answer: ["answer a program's question", answers("answer")],
    retry: ["send a doubtful or repeated write again", answers("retry")],
    reuse: ["take a repeated write's earlier result", answers("reuse")],
    resolve: ["say that a write in doubt did happen", answers("resolve")],
    remembered: ["list or forget lasting approvals", () => import("./decide/remembered.ts")],
  },
  Steer: {
    abort: ["end a run, and run its undos", runCommands("abort")],
    pause: ["hold a run", runCommands("pause")],
    resume: ["let a paused run go on", runCommands("resume")],
    "inject-task": ["add a task to a run", runCommands("injectTask")],
    "skip-task": ["skip a task of a task list", runCommands("skipTask")],
    "skip-layer": ["skip a layer of a task list", runCommands("skipLayer")],
    "modify-args": ["replace the arguments of a call", runCommands("modifyArgs")],
    "update-state": ["add to a run's messages or context", runCommands("updateState")],
    replan: ["get or accept tasks for a new need", runCommands("replan")],
    fork: ["rerun from a decision, answered anew", () => import("./steer/fork.ts")],
  },
  Audit: {
    export: ["write runs' journals to a file", () => import("./audit/export.ts")],
    replay: ["check a run against its journal", () => import("./audit/replay.ts")],
    verify: ["check that no run of a period is missing", () => import("./audit/verify.ts")],
  },
  Discover: {
    suggest: ["turn an intent into a workflow", () => import("./discover/suggest.ts")],
    types: ["write TypeScript declarations of the tools", () => import("./discover/types.ts")],
    discover: ["find tools and capabilities for an intent", () => import("./discover/discover.ts")],
    capabilities: ["list, save or change capabilities", () => import("./discover/capabilities.ts")],
    cache: ["show the hits of the caches, and the time saved", () => import("./discover/cache.ts")],
  },
  Administer: {
    tenants: ["list, create or delete tenants", () => import("./administer/tenants.ts")],
    keys: ["list, issue or revoke keys", () => import("./administer/keys.ts")],
    servers: ["list, register or remove upstream servers", () => import("./administer/servers.ts")],
    policy: ["set which calls ask first; accept changed tools", () => import("./administer/policy.ts")],
    changes: ["show who changed what", () => import("./administer/changes.ts")],
    secrets: ["encrypt stored secrets under a new key", maintenance("secrets")],
    defaults: ["show or set the tools that runs may call", () => import("./administer/defaults.ts")],
    backup: ["write the whole log, and its keys, to a file", () => import("./administer/backup.ts")],
    restore: ["fill an empty system from a backup", () => import("./administer/restore.ts")],
    quotas: ["show or set quotas and retention", () => import("./administer/quotas.ts")],
    erase: ["erase a run and its copies, or imported traces", maintenance("erase")],
    rebuild: ["make every table again from the log", maintenance("rebuild")],
  },
};
