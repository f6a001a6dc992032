// Runs the same tests against each adapter.
import { join } from "node:path";
import { type NatsOptions, startNats, tempFolder } from "@reprise/testing";
import { afterAll, beforeAll, describe } from "vitest";
import { type Bus, connectJetStream, openEmbeddedBus } from "../index.ts";

export const TEST_LEASE_MS = 2_000;

export interface TestLog {
  bus: Bus;
  /** Another replica's view of the same log. The embedded log has only the one. */
  other: Bus;
  /** What the adapter had nobody to tell. */
  readonly warnings: string[];
  /** Abandons the buses without stopping their consumers, kills any server, and opens the same data again. */
  restart(): Promise<void>;
}

interface Backend {
  open(): Promise<[Bus, Bus]>;
  restart(): Promise<void>;
  stop(): Promise<void>;
}

type Logger = { warn(details: object, message: string): void };

async function jetStream(logger: Logger, options: NatsOptions): Promise<Backend> {
  const { url, restart, stop } = await startNats(options);
  const connect = (): Promise<Bus> => connectJetStream({ url, logger, leaseMs: TEST_LEASE_MS });
  return { open: () => Promise.all([connect(), connect()]), restart, stop };
}

const BACKENDS: Record<string, (logger: Logger) => Promise<Backend>> = {
  async embedded(logger) {
    const folder = tempFolder();
    return {
      async open() {
        const bus = openEmbeddedBus(join(folder.path, "log.sqlite"), { logger });
        return [bus, bus];
      },
      restart: async () => {},
      stop: async () => folder.remove(),
    };
  },
  jetstream: (logger) => jetStream(logger, {}),
  // Versions differ, for one in whether they check an append's id or its sequence first.
  "current jetstream": (logger) => jetStream(logger, { isCurrent: true }),
};

/** The adapters are tested side by side, since most of the time is spent waiting for a server. */
export function describeContract(part: string, tests: (log: TestLog) => void): void {
  describe.concurrent.each(Object.entries(BACKENDS))(`${part} on %s`, (_kind, start) => {
    let backend: Backend;
    const open = async (): Promise<void> => void ([log.bus, log.other] = await backend.open());
    const close = (): Promise<unknown> => Promise.all([log.bus.close(), log.other.close()]);
    const log = { warnings: [] as string[] } as TestLog;
    log.restart = async () => {
      await close();
      await backend.restart();
      await open();
    };
    beforeAll(async () => {
      backend = await start({ warn: (_details, message) => log.warnings.push(message) });
      await open();
    });
    afterAll(async () => {
      await close();
      await backend.stop();
    });
    describe("the adapter", { concurrent: false }, () => tests(log));
  });
}

/** Differs from place to place and splits characters at chunk boundaries, so that a misplaced chunk shows. */
export function largeText(bytes: number): string {
  return Array.from({ length: Math.ceil(bytes / 1_000) }, (_, index) => `${index}${"陈".repeat(333)}`).join(
    "",
  );
}
