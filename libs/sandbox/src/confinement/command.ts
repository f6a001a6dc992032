import { builtFile } from "@reprise/util/package-files";

const LOCALE = "en_US.UTF-8";

export const CAN_CONFINE: boolean = process.platform === "linux" && ["x64", "arm64"].includes(process.arch);

export interface CommandSettings {
  readonly confines: boolean;
  /** The file of a `SandboxModule`. */
  readonly module: string;
  /** V8 takes local time from its process, so all the guests of one share a zone. */
  readonly timeZone: string;
  /** The memory limit of the isolate that it makes ahead of time. */
  readonly usualMemoryMb: number;
}

/** What a sandbox process runs. Until it is confined it may load files, but must read no input. */
export interface SandboxModule {
  /** Called once it is confined. It fails, or the process does, if it cannot work like that. */
  warmUp(usualMemoryMb: number): Promise<void>;
  serve(): void;
}

export function secondStageArguments(confines: boolean, module: string, argument: string): string[] {
  // OpenSSL's own configuration is out of reach, and nothing here needs it.
  const options = ["--no-node-snapshot", ...(confines ? ["--openssl-config=/dev/null"] : [])];
  return [...options, builtFile("sandbox.js"), confines ? "confined" : "unconfined", module, argument];
}

/** Node's arguments and whole environment for a sandbox process. */
export function sandboxCommand({ confines, module, timeZone, usualMemoryMb }: CommandSettings): {
  readonly args: string[];
  readonly env: Record<string, string>;
} {
  const argument = String(usualMemoryMb);
  return {
    args: confines
      ? [builtFile("confine.js"), module, argument]
      : secondStageArguments(false, module, argument),
    env: { TZ: timeZone, LC_ALL: LOCALE },
  };
}
