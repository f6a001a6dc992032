// The official MCP servers that are written in Python, each in an environment of its own.
import { randomUUID } from "node:crypto";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder, CONDA_FORGE, findProgram, run } from "./programs.ts";

const REQUIREMENTS = {
  git: ["mcp-server-git==2026.10.19"],
  // Its last release does not start with version 2 of the SDK.
  sqlite: ["mcp-server-sqlite==2025.4.25", "mcp==1.30.0"],
};

function createEnvironment(prefix: string): void {
  const micromamba = findProgram("micromamba");
  try {
    run("python3", ["-m", "venv", prefix], process.env);
  } catch (error) {
    if (!micromamba) throw error;
    rmSync(prefix, { recursive: true, force: true });
    run(micromamba, ["create", "--yes", "--prefix", prefix, ...CONDA_FORGE, "python", "pip"], process.env);
  }
}

/** The path of the server's command, which is installed from PyPI if it is missing. */
export function obtainPythonServer(name: keyof typeof REQUIREMENTS): string {
  const link = join(cacheFolder(process.env), REQUIREMENTS[name].join("+").replaceAll("==", "-"));
  const command = join(link, "bin", `mcp-server-${name}`);
  if (existsSync(command)) return command;
  // An environment cannot be moved, so it is linked into place once it is whole.
  const prefix = `${link}-${randomUUID().slice(0, 8)}`;
  try {
    createEnvironment(prefix);
    run(join(prefix, "bin/python"), ["-m", "pip", "install", ...REQUIREMENTS[name]], process.env);
    symlinkSync(prefix, link);
  } catch (cause) {
    rmSync(prefix, { recursive: true, force: true });
    if (existsSync(command)) return command;
    const remedy = "Install Python 3.10 or later, or micromamba.";
    throw new Error(`The tests need mcp-server-${name}, which could not be installed. ${remedy}`, { cause });
  }
  return command;
}
