// Follows the Dockerfile without a container engine. An image is a folder that is mounted at /opt, over this
// machine's own system and Node, which stand in for the base image.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { DEPLOY, type Labels } from "./manifests.ts";
import { fromCondaForge } from "./programs.ts";

const REPOSITORY = join(DEPLOY, "..");
const NODE_PREFIX = dirname(dirname(process.execPath));
const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];

export interface Image {
  /** Bubblewrap's arguments for what the image adds to the system. */
  readonly mounts: readonly string[];
  readonly env: Labels;
  readonly workDir: string;
  readonly entrypoint: readonly string[];
}

interface Stage {
  readonly root: string;
  readonly env: Labels;
  workDir: string;
  entrypoint: string[];
}

export const BASE_PATH = "/usr/local/bin:/usr/bin:/bin";

/** Bubblewrap, and its arguments for an empty root that has this machine's programs. */
export function bareSystem(): string[] {
  const folders = SYSTEM_FOLDERS.flatMap((folder) => ["--ro-bind-try", folder, folder]);
  return [fromCondaForge("bwrap", "bubblewrap"), ...folders, "--dev", "/dev", "--proc", "/proc"];
}

function copyContext(target: string): void {
  const rules = readFileSync(join(DEPLOY, "Dockerfile.dockerignore"), "utf8");
  for (const [, path = ""] of rules.matchAll(/^!(.+)$/gm)) {
    cpSync(join(REPOSITORY, path), join(target, path), { recursive: true });
  }
}

function copy(stage: Stage, source: string, paths: readonly string[]): void {
  const target = join(stage.root, posix.resolve(stage.workDir, paths.at(-1) ?? ""));
  for (const path of paths.slice(0, -1).map((relative) => join(source, relative))) {
    const destination = statSync(path).isDirectory() ? target : join(target, basename(path));
    cpSync(path, destination, { recursive: true, verbatimSymlinks: true });
  }
}

/** A build step keeps this machine's network settings, certificates and npm configuration. */
function run({ root, env, workDir }: Stage, script: string): void {
  const [bwrap = "", ...system] = bareSystem();
  const home = process.env["HOME"] ?? "/root";
  const mounts = [
    ["--ro-bind", "/etc", "/etc", "--tmpfs", "/tmp", "--bind", home, home],
    ["--ro-bind", NODE_PREFIX, "/opt-node", "--bind", join(root, "opt"), "/opt", "--chdir", workDir],
  ].flat();
  const PATH = `/opt-node/bin:${env["PATH"]}`;
  execFileSync(bwrap, [...system, ...mounts, "sh", "-c", script], {
    env: { ...process.env, ...env, PATH },
    stdio: "inherit",
  });
}

export function buildImage(folder: string): Image {
  const context = join(folder, "context");
  copyContext(context);
  const stages = new Map<string, Stage>();
  let stage!: Stage;
  for (const [line, verb, rest = ""] of readFileSync(join(DEPLOY, "Dockerfile"), "utf8").matchAll(
    /^(\w+) (.*)$/gm,
  )) {
    console.log(line);
    const words = rest.split(" ");
    if (verb === "FROM") {
      stage = {
        root: join(folder, `stage-${stages.size}`),
        env: { PATH: BASE_PATH },
        workDir: "/",
        entrypoint: [],
      };
      stages.set(`--from=${words[2]}`, stage);
      mkdirSync(join(stage.root, "opt"), { recursive: true });
    } else if (verb === "WORKDIR") {
      mkdirSync(join(stage.root, (stage.workDir = rest)), { recursive: true });
    } else if (verb === "COPY") {
      const from = stages.get(words[0] ?? "");
      copy(stage, from?.root ?? context, from ? words.slice(1) : words);
    } else if (verb === "ENV" || verb === "ARG") {
      for (const [name = "", value = ""] of words.map((word) => word.split("="))) {
        stage.env[name] = value.replace("$PATH", stage.env["PATH"] ?? "");
      }
    } else if (verb === "RUN") run(stage, rest);
    else if (verb === "ENTRYPOINT") stage.entrypoint = JSON.parse(rest) as string[];
    else if (!["USER", "EXPOSE", "CMD"].includes(verb ?? "")) throw new Error(`Cannot follow: ${line}`);
  }
  return {
    ...stage,
    mounts: ["--ro-bind", NODE_PREFIX, "/usr/local", "--ro-bind", join(stage.root, "opt"), "/opt"],
  };
}
