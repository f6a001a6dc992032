import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../libs/testing/src/programs.ts";

/** The path of a program: from this package of conda-forge, which is fetched once, or else from PATH. */
export function fromCondaForge(program: string, packageName: string = program): string {
  const prefix = join(process.env["XDG_CACHE_HOME"] || join(homedir(), ".cache"), "reprise", packageName);
  const whole = join(prefix, ".whole");
  if (existsSync(whole)) return join(prefix, "bin", program);
  const micromamba = findProgram("micromamba");
  if (!micromamba) {
    const onPath = findProgram(program);
    if (onPath) return onPath;
    throw new Error(`Put ${program} on PATH, or micromamba, which will fetch it.`);
  }
  rmSync(prefix, { recursive: true, force: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  execFileSync(micromamba, ["create", "--yes", "--prefix", prefix, ...channel, packageName], {
    stdio: "pipe",
  });
  writeFileSync(whole, "");
  return join(prefix, "bin", program);
}
