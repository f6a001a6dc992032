import type { Bus, Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import type { Control } from "@reprise/control";
import type { Journals, Signer } from "@reprise/journal";
import type { Compiler } from "@reprise/platform/compiling";
import type { Sandbox } from "@reprise/sandbox";
import type { ResultCache } from "../cache/result-cache.ts";
import type { ReadCache } from "../calls/read-cache.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { SuspendedRuns } from "./suspended-runs.ts";

/** What an active run uses. All the runs of one executor share it. */
export interface RunDependencies {
  readonly bus: Pick<Bus, "dueTimes" | "records">;
  readonly messenger: Messenger;
  readonly control: Control;
  readonly decisions: Config["decisions"];
  readonly journals: Journals;
  readonly signer: Signer;
  readonly sandbox: Sandbox;
  readonly suspended: SuspendedRuns;
  readonly toolbox: Toolbox;
  readonly compiler: Compiler;
  readonly cache: ResultCache;
  /** `cache` is one of them. */
  readonly readCaches: readonly ReadCache[];
  /** A test switch: no call is sent until its run has been let go and resumed from the journal. */
  readonly forcesResume: boolean;
}
