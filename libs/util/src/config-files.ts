// What a command must know of configuration files without taking the time to load their parsers.
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";

export const CONFIG_FILES = ["reprise.yaml", "reprise.yml", "reprise.json", "reprise.jsonc"] as const;
export const PERMISSIONS_FILES = ["mcp-permissions.yaml", "mcp-permissions.yml"] as const;
export const DEFAULT_PORT = 7377;

export type Environment = Readonly<Record<string, string | undefined>>;

export function homeOf(env: Environment): string {
  return env.HOME || env.USERPROFILE || homedir();
}

/** Where these clients keep the user's own settings. */
export function usersFiles(env: Environment): Record<"codex" | "gemini" | "windsurf", string> {
  const home = homeOf(env);
  return {
    codex: join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    gemini: join(env.GEMINI_CLI_HOME || home, ".gemini", "settings.json"),
    windsurf: join(home, ".codeium", "windsurf", "mcp_config.json"),
  };
}

/** Whether this is a client's file for the user, which applies to whichever project is open. */
export function isUsersFile(file: string, env: Environment): boolean {
  const folder = dirname(file);
  return (
    basename(file) === ".claude.json" ||
    folder === join(homeOf(env), ".cursor") ||
    Object.values(usersFiles(env)).includes(file) ||
    /\bCode[^/\\]*[/\\]User$/.test(folder)
  );
}
