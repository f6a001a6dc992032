// Whether a process can do its part now.
import { isLogAnswering, type RunningService, type ServiceContext } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { within } from "@reprise/util/waiting";

const CHECK_MS_MAX = 2000;

interface ReadinessReport {
  readonly isReady: boolean;
  readonly checks: Record<string, boolean>;
}

/**
 * One question to one dependency. Those who ask while it is open share its answer, so probes cannot pile up. One that
 * gets no answer is given up, or a connection to a server that has vanished would fail the check for good.
 */
class Check {
  readonly #ask: () => Promise<void>;
  readonly #logger: Logger;
  #asking: Promise<boolean> | undefined;
  #isFailing = false;

  constructor(ask: () => Promise<void>, logger: Logger) {
    this.#ask = ask;
    this.#logger = logger;
  }

  passes(): Promise<boolean> {
    return (this.#asking ??= this.#askOnce().finally(() => (this.#asking = undefined)));
  }

  async #askOnce(): Promise<boolean> {
    try {
      const answered = this.#ask().then(() => true);
      if (!(await within(answered, CHECK_MS_MAX))) throw new Error(`No answer came in ${CHECK_MS_MAX} ms.`);
      if (this.#isFailing) this.#logger.info("A readiness check passes again.");
      this.#isFailing = false;
    } catch (error) {
      if (!this.#isFailing) this.#logger.warn({ reason: String(error) }, "A readiness check fails.");
      this.#isFailing = true;
    }
    return !this.#isFailing;
  }
}

export class Readiness {
  /** `log`, and each service that needs something more. */
  readonly checks: ReadonlyMap<string, { passes(): Promise<boolean> }>;
  readonly #isAlone: boolean;

  constructor({ bus, logger }: ServiceContext, services: ReadonlyMap<string, RunningService>) {
    const checks = new Map<string, Check>();
    const add = (check: string, ask: () => Promise<void>) =>
      checks.set(check, new Check(ask, logger.child({ check })));
    add("log", async () => {
      if (!(await isLogAnswering(bus))) throw new Error("The event log does not answer.");
    });
    for (const [name, service] of services)
      if (service.checkReady) add(name, service.checkReady.bind(service));
    this.checks = checks;
    this.#isAlone = services.size === 1;
  }

  async report(): Promise<ReadinessReport> {
    const answers = await Promise.all(
      [...this.checks].map(async ([name, check]) => [name, await check.passes()] as const),
    );
    // The learner only ever helps, so it never takes the services beside it out of use.
    const isReady = answers.every(([name, passes]) => passes || (name === "learner" && !this.#isAlone));
    return { isReady, checks: Object.fromEntries(answers) };
  }
}
