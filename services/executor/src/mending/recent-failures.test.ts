import type { Records, Versioned } from "@reprise/bus";
import { aSubmission } from "@reprise/testing";
import { expect, test } from "vitest";
import { failuresWith, noteFailure, recentFailures } from "./recent-failures.ts";

const HOUR_MS = 3_600_000;
const send = (text: string) => ({ tool: "mail:send", args: { text } });

function oneRecord(): Records {
  let stored: Versioned | undefined;
  return {
    get: async () => stored,
    delete: async () => {},
    async put(_tenant, _key, value, revision = 0) {
      if (revision !== (stored?.revision ?? 0)) return undefined;
      stored = { value, revision: revision + 1 };
      return stored.revision;
    },
  };
}

test("failures that are noted at once are all kept, once each, for an hour", async () => {
  const records = oneRecord();
  await Promise.all(
    ["a", "b", "a"].map((run) => noteFailure(records, aSubmission({ run }), [send("hi")], 0)),
  );
  const runsAt = async (now: number) =>
    (await recentFailures(records, aSubmission(), now)).map(({ run }) => run);
  expect([(await runsAt(HOUR_MS - 1)).toSorted(), await runsAt(HOUR_MS)]).toEqual([["a", "b"], []]);
});

test("a write is recognised whatever its time, and a run of very many by its tools", async () => {
  const records = oneRecord();
  const many = Array.from({ length: 101 }, (_, length) => send("x".repeat(length)));
  await noteFailure(records, aSubmission({ run: "few" }), [send("Sent at 10:15")], 0);
  await noteFailure(records, aSubmission({ run: "many" }), many, 0);
  const recent = await recentFailures(records, aSubmission(), 0);
  const found = (write: ReturnType<typeof send>) => failuresWith(recent, write).map(({ run }) => run);
  expect(found(send("Sent at 10:16"))).toEqual(["many", "few"]);
  expect(found(send("Another"))).toEqual(["many"]);
  expect(found({ ...send("Sent at 10:15"), tool: "mail:draft" })).toEqual([]);
});
