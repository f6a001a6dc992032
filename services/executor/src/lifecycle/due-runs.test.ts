import type { DueRun, DueTimes } from "@reprise/bus";
import { expect, test } from "vitest";
import { DueRunSweeper } from "./due-runs.ts";

const entry = (tenant: string, run: string): DueRun => ({ tenant, run, epoch: 1, dueAt: 0 });

test("a lone wake is sent before a backlog, and neither again until the next round", async () => {
  const due = [entry("busy", "a"), entry("busy", "b"), entry("quiet", "a")];
  const woken: string[] = [];
  const sweeper = new DueRunSweeper(
    { dueTimes: { due: async () => due } as unknown as DueTimes },
    {
      handOff: async (_handOff, { tenant }) => {
        woken.push(tenant);
        return { duplicate: false };
      },
    },
  );
  await sweeper.sweep(0);
  await sweeper.sweep(500);
  expect(woken).toEqual(["quiet", "busy", "busy"]);
  await sweeper.sweep(10_000);
  expect(woken).toHaveLength(6);
});
