import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadConfig } from "@reprise/config";
import { onTestFinished } from "vitest";
import { clientFiles } from "../../../apps/cli/src/commands/set-up/clients.ts";
import { type CliOptions, CliRun } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";

/** Someone with an empty home folder and an empty project, whose commands run in this process. */
export function user() {
  const project = new Project();
  onTestFinished(() => project.close());
  const [home, cwd] = [join(project.path, "home"), join(project.path, "my project")];
  mkdirSync(cwd);
  const env: NodeJS.ProcessEnv = { HOME: home };
  const start = (args: string[], options?: CliOptions) => new CliRun({ path: cwd, env }, args, options);
  return {
    cwd,
    env,
    start,
    /** Claude Desktop's file. */
    desktop: clientFiles({ cwd, home, env, platform: process.platform }).get("claude-desktop")![0]!,
    reprise: (...args: string[]) => start(args).ended,
    config: () => loadConfig({ cwd, env }),
    write: (name: string, content: string | object) => project.write(resolve(cwd, name), content),
  };
}
