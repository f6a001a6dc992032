import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { type Config, loadConfig } from "@reprise/config";
import { tempFolder } from "@reprise/testing";
import { onTestFinished } from "vitest";
import { clientFiles } from "../../../apps/cli/src/commands/set-up/clients.ts";
import { main } from "../../../apps/cli/src/main.ts";

interface Printed {
  stdout: string;
  stderr: string;
}
type Ended = Promise<Printed & { code: number }>;

interface User {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Claude Desktop's file. */
  readonly desktop: string;
  start(args: string[], typed?: string): { seen: Printed; ended: Ended };
  reprise(...args: string[]): Ended;
  config(): Config;
  write(name: string, content: string | Uint8Array | object): string;
}

/** Someone with an empty home folder and an empty project, whose commands run in this process. */
export function user(): User {
  const folder = tempFolder();
  onTestFinished(() => folder.remove());
  const [home, cwd] = [join(folder.path, "home"), join(folder.path, "my project")];
  mkdirSync(cwd);
  const env: NodeJS.ProcessEnv = { HOME: home };
  function start(args: string[], typed?: string) {
    const seen = { stdout: "", stderr: "" };
    const stream = (name: keyof typeof seen) =>
      Object.assign(
        new PassThrough().on("data", (chunk) => (seen[name] += chunk)),
        { isTTY: name === "stderr" && typed !== undefined },
      );
    const stdin = Object.assign(new PassThrough(), { isTTY: typed !== undefined });
    stdin.write(typed ?? "");
    const host = {
      stdin,
      stdout: stream("stdout"),
      stderr: stream("stderr"),
      env,
      cwd: () => cwd,
      on() {},
      off() {},
    };
    return { seen, ended: main(args, host).then((code) => ({ code, ...seen })) };
  }
  return {
    cwd,
    env,
    start,
    desktop: clientFiles({ cwd, home, env, platform: process.platform }).get("claude-desktop")![0]!,
    reprise: (...args: string[]) => start(args).ended,
    config: () => loadConfig({ cwd, env }),
    write(name: string, content: string | Uint8Array | object) {
      const file = name.startsWith("/") ? name : join(cwd, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(
        file,
        typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
      );
      return file;
    },
  };
}
