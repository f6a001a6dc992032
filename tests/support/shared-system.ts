import type { Answer, Command, RunView } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterAll, beforeEach } from "vitest";
import { startSystem, type SystemOptions } from "./system.ts";

export const WAIT = { waitMs: 60_000 };

/** One system for all the tests of a file, with a lab that each test finds empty. */
export async function sharedSystem(options?: SystemOptions) {
  const system = await startSystem(options);
  const { client, lab } = system;
  beforeEach(() => lab.reset());
  afterAll(() => system.stop());
  return {
    ...system,
    decide: (run: RunView, answer: Answer) =>
      client.decide(run.id, run.pending[0]?.id ?? "none", answer, WAIT),
    steer: (run: { id: string }, command: Command) => client.command(run.id, command, WAIT),
    ended: (id: string) =>
      until(async () => {
        const view = await client.run(id, WAIT);
        return view.endedAt === undefined ? undefined : view;
      }),
    /** The `value` of each write that the lab has had. */
    written: () => lab.writes.map(({ args }) => args["value"]),
  };
}
