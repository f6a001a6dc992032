// How a command finds the process that owns a data folder. Different versions meet here: only ever add fields.
//
// The owner listens on a loopback port, named in a file that only its user can read. A caller sends one line and
// gets one back. It is attached, and keeps a background owner alive, for as long as it holds the connection.
import { createHash } from "node:crypto";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { ProjectPaths } from "../folder/paths.ts";
import { type Build, readBuild } from "./build.ts";

const LINE_CHARS_MAX = 65_536;
const SERVER_VARIABLES = [
  "REPRISE_NATS_URL",
  "REPRISE_DATABASE_URL",
  "REPRISE_ADMIN_KEY",
  "REPRISE_SECRET_KEY",
  "REPRISE_ENCRYPTION_KEYS",
];

/** An owner file can outlive its owner and the port pass to a stranger, so each side shows the other a secret. */
export interface OwnerFile {
  readonly pid: number;
  readonly port: number;
  readonly token: string;
  readonly proof: string;
}

export interface OwnerRequest {
  readonly token: string;
  /** Only a background owner leaves when asked. */
  readonly wish: "attach" | "leave_if_quiet" | "leave";
}

/** What a process was started with. */
export interface OwnerSettings {
  readonly build: Build;
  readonly configFile?: string | undefined;
  /** Digests of the variables that are set. */
  readonly variables: Readonly<Record<string, string>>;
}

/** How much of the saved configuration the owner is not using. */
export interface OwnerConfigStatus {
  readonly problem?: string | undefined;
  /** The problem is one of loading, which a process with other variables may not have. */
  readonly hasFailedToLoad: boolean;
  readonly restartKeys: readonly string[];
}

export interface OwnerInfo {
  readonly proof: string;
  readonly pid: number;
  readonly url: string;
  readonly operatorKey: string;
  readonly isBackground: boolean;
  readonly isLeaving: boolean;
  readonly setup: OwnerSettings;
  /** Absent from an earlier version. */
  readonly config?: OwnerConfigStatus | undefined;
}

export function ownerFilePath(dataDir: string): string {
  return join(dataDir, "owner.json");
}

export function settingsOf({ configFile }: ProjectPaths, env: NodeJS.ProcessEnv): OwnerSettings {
  const digestOf = (name: string) => createHash("sha256").update(`${env[name]}`).digest("hex");
  const variables = SERVER_VARIABLES.filter((name) => env[name]).map((name) => [name, digestOf(name)]);
  return {
    build: readBuild(),
    configFile,
    variables: Object.fromEntries(variables) as OwnerSettings["variables"],
  };
}

/** Completes "The owner ...", if it is not what the caller would have started. What the caller left out fits. */
export function differenceOf(owner: OwnerSettings, wanted: OwnerSettings): string | undefined {
  if (owner.build.version !== wanted.build.version) return `is version ${owner.build.version}`;
  if (owner.build.digest !== wanted.build.digest) return "is an earlier or later build";
  if (wanted.configFile !== undefined && owner.configFile !== wanted.configFile) {
    return `was started with ${owner.configFile ?? "no configuration file"}`;
  }
  const name = Object.keys(wanted.variables).find((key) => owner.variables[key] !== wanted.variables[key]);
  return name && `was not started with this ${name}`;
}

export function sendLine(socket: Socket, message: OwnerRequest | OwnerInfo): void {
  socket.write(`${JSON.stringify(message)}\n`);
}

/** The first line from the other side, or nothing if it closes, stays silent or sends something else. */
export function receiveLine<Message>(socket: Socket, timeoutMs: number): Promise<Message | undefined> {
  return new Promise((resolve) => {
    let text = "";
    const onData = (chunk: string) => {
      text += chunk;
      if (!text.includes("\n") && text.length <= LINE_CHARS_MAX) return;
      socket.off("data", onData).setTimeout(0);
      try {
        resolve(JSON.parse(text) as Message);
      } catch {
        socket.destroy();
      }
    };
    socket.setEncoding("utf8").on("data", onData);
    socket.setTimeout(timeoutMs, () => socket.destroy());
    socket.on("error", () => socket.destroy()).once("close", () => resolve(undefined));
  });
}
