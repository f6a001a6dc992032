import type { Journals, Signer } from "@reprise/journal";
import type { Compiler } from "@reprise/platform/compiling";
import type { ServiceContext } from "@reprise/platform/context";
import type { Sandbox } from "@reprise/sandbox";
import type { ResultCache } from "../cache/result-cache.ts";
import type { Shortcut } from "../calls/shortcut.ts";
import type { Toolbox } from "../tools/toolbox.ts";

/** What all the runs of one executor share. */
export interface Engine {
  /** Names this process in claims, and its inbox on the bus. */
  readonly id: string;
  readonly context: ServiceContext;
  readonly journals: Journals;
  readonly signer: Signer;
  readonly sandbox: Sandbox;
  readonly toolbox: Toolbox;
  readonly compiler: Compiler;
  readonly cache: ResultCache;
  /** The cache is one of them. */
  readonly shortcuts: readonly Shortcut[];
  /** A test switch: no call is sent until its run has been let go and resumed from the journal. */
  readonly forcesResume: boolean;
}
