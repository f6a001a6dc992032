import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Settings } from "@reprise/config";
import type { Logger } from "@reprise/platform/logging";
import { CAN_CONFINE, type CommandSettings, sandboxCommand } from "../confinement/command.ts";
import { type Confinement, describeConfinement } from "../confinement/confinement.ts";

interface LauncherSettings extends Pick<CommandSettings, "module" | "usualMemoryMb"> {
  readonly confinement: Settings["sandbox"]["confinement"];
}

export interface Launched {
  readonly child: ChildProcessWithoutNullStreams;
  /** Gives the reason why a process that is so confined may not be used, if there is one. */
  onReady(confinement: Confinement): string | undefined;
  /** It ended before it was ready. One that was killed shows nothing about confinement. */
  onFailedStart(stderr: string, wasKilled: boolean): void;
}

/** Starts sandbox processes as confined as this system allows, and finds out how confined that is. */
export class Launcher {
  readonly #logger: Logger;
  readonly #settings: LauncherSettings;
  readonly #first = Promise.withResolvers<Confinement>();
  #confines: boolean;
  #hasGivenUp = false;
  #lastDescription: string | undefined;

  constructor(logger: Logger, settings: LauncherSettings) {
    this.#logger = logger;
    this.#settings = settings;
    this.#confines = CAN_CONFINE && settings.confinement !== "off";
    // The failure is for whoever asks.
    this.#first.promise.catch(() => {});
  }

  get confinement(): Promise<Confinement> {
    return this.#first.promise;
  }

  /** No process has yet shown what this system allows. */
  get isUndecided(): boolean {
    return this.#lastDescription === undefined && !this.#hasGivenUp;
  }

  launch(timeZone: string): Launched {
    const confines = this.#confines;
    const { args, env } = sandboxCommand({ ...this.#settings, confines, timeZone });
    return {
      child: spawn(process.execPath, args, { env, windowsHide: true }),
      onReady: (confinement) => this.#admit(confinement),
      onFailedStart: (stderr, wasKilled) => this.#onFailedStart(confines && !wasKilled, stderr),
    };
  }

  #admit(confinement: Confinement): string | undefined {
    const description = describeConfinement(confinement);
    const isConfined = confinement.reaches.length === 0;
    if (!isConfined && this.#settings.confinement === "required") {
      const refusal = `sandbox.confinement is "required", but this system does not allow it. ${description}`;
      this.#giveUp(refusal);
      return refusal;
    }
    if (description !== this.#lastDescription)
      this.#logger[isConfined ? "info" : "warn"](confinement, description);
    this.#lastDescription = description;
    this.#first.resolve(confinement);
    return undefined;
  }

  #onFailedStart(mayBeConfinement: boolean, stderr: string): void {
    // Once a confined process has worked, no later failure, which a program might bring about, lifts confinement.
    if (this.#lastDescription !== undefined) return;
    if (mayBeConfinement && this.#settings.confinement !== "required") this.#confines = false;
    else this.#giveUp(`The sandbox process does not start. ${stderr}`.trim());
  }

  #giveUp(reason: string): void {
    this.#hasGivenUp = true;
    this.#first.reject(new Error(reason));
  }
}
