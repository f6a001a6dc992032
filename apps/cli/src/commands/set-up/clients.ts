import { join } from "node:path";
import { usersFiles } from "@reprise/util/config-files";

function applicationData(home: string, env: NodeJS.ProcessEnv, platform: NodeJS.Platform): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA ?? join(home, "AppData", "Roaming");
  return env.XDG_CONFIG_HOME ?? join(home, ".config");
}

export interface UserEnvironment {
  readonly cwd: string;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly platform: NodeJS.Platform;
}

/** Where each MCP client may keep its servers: the project's file first, then the user's. */
export function clientFiles({
  cwd,
  home,
  env,
  platform,
}: UserEnvironment): ReadonlyMap<string, readonly string[]> {
  const data = applicationData(home, env, platform);
  const { codex, gemini, windsurf } = usersFiles(env);
  return new Map([
    ["claude-code", [join(cwd, ".mcp.json"), join(env.CLAUDE_CONFIG_DIR ?? home, ".claude.json")]],
    ["cursor", [join(cwd, ".cursor", "mcp.json"), join(home, ".cursor", "mcp.json")]],
    ["vscode", [join(cwd, ".vscode", "mcp.json"), join(data, "Code", "User", "mcp.json")]],
    ["claude-desktop", [join(data, "Claude", "claude_desktop_config.json")]],
    ["codex", [join(cwd, ".codex", "config.toml"), codex]],
    ["gemini", [join(cwd, ".gemini", "settings.json"), gemini]],
    ["windsurf", [windsurf]],
  ]);
}
