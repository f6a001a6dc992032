// On JetStream a read and a removal are each many requests. Here one is let in before each request of the other.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connectJetStream, RECORD_BYTES_MAX, wholeJetStreamLog } from "@reprise/bus";
import { ErasedRunError } from "@reprise/contracts";
import { eraseJournal, expireRuns, Journals, Ledger, runPhaseOf, Signer } from "@reprise/journal";
import { aSubmission, startNats } from "@reprise/testing";
import { afterAll, describe, expect, test, vi } from "vitest";
import { Connection } from "../../../libs/bus/src/jetstream/client/connection.ts";

const BY = { tenant: "default", id: "operator", role: "admin" };
const LARGE = "x".repeat(RECORD_BYTES_MAX);
/** A reader that finds a removal half done waits for it, so the removal cannot wait for the reader. */
const HEAD_START_MS = 100;

const nats = await startNats();
const bus = await connectJetStream({ url: nats.url });
const journals = new Journals(bus);
afterAll(() => bus.close().then(nats.stop));

const beforeRequest = new AsyncLocalStorage();
const { api } = Connection.prototype;
vi.spyOn(Connection.prototype, "api").mockImplementation(async function (...request) {
  await beforeRequest.getStore()?.();
  return api.apply(this, request);
});

async function endedRun(result) {
  const journal = await journals.open(aSubmission({ tenant: randomUUID(), run: "removed", at: 1 }));
  await journals.append(journal, [{ type: "log.written", at: 1, lines: ["working"] }]);
  await journals.append(journal, [
    { type: "run.concluded", at: 2, outcome: { status: "completed", result } },
    { type: "run.ended", at: 2, counts: {} },
  ]);
  return journal.ref;
}

/** What `first` and `second` give on a new run, for each request of `first` before which `second` can start. */
async function everyInterleaving(result, first, second, waitFor = (started) => started) {
  const outcomes = [];
  for (let turn = 0; ; turn++) {
    const ref = await endedRun(result);
    let [requests, started, pause] = [0];
    const letIn = () => {
      if (requests++ === turn) {
        started = beforeRequest.exit(() => second(ref)).catch((error) => error);
        pause = waitFor(started);
      }
      return pause;
    };
    const own = await beforeRequest.run(letIn, () => first(ref));
    if (!started) return outcomes;
    outcomes.push([own, await started]);
  }
}

const erase = (ref) => eraseJournal(bus.streams, ref, BY);
const ledger = new Ledger({ bus, signer: new Signer(Buffer.from("secret")) });
const expire = ({ tenant }) => expireRuns({ streams: bus.streams, ledger }, tenant, Date.now());
const briefly = (started) => Promise.race([started, sleep(HEAD_START_MS)]);
const read = (ref) =>
  journals.batches(ref).then(
    ({ length }) => ({ 0: "gone", 3: "whole" })[length] ?? `${length} batches`,
    (error) => (error instanceof ErasedRunError ? "gone" : error.message),
  );

describe.each([
  ["small", "done"],
  ["large", LARGE],
])("a run with a %s result", (_size, result) => {
  test.each([
    ["erased", erase],
    ["expired", expire],
  ])("is read whole or not at all while it is %s", async (_how, remove) => {
    const interrupted = (await everyInterleaving(result, read, remove)).map(([seen]) => seen);
    const interrupting = (await everyInterleaving(result, remove, read, briefly)).map(([, seen]) => seen);
    expect(interrupted).toContain("gone");
    expect(["whole", "gone"]).toEqual(expect.arrayContaining([...interrupted, ...interrupting]));
  });

  test("is erased once by a gateway and an executor together", async () => {
    const outcomes = await everyInterleaving(result, erase, erase, briefly);
    expect(outcomes.length).toBeGreaterThan(3);
    for (const [first, second] of outcomes) expect(second).toEqual(first);
  });

  test("stays ended while it is erased", async () => {
    const outcomes = await everyInterleaving(result, (ref) => runPhaseOf(bus.streams, ref), erase);
    expect(new Set(outcomes.map(([phase]) => phase))).toEqual(new Set(["ended"]));
  });
});

test.each(["run.journal", "history.chat"])(
  "a backup has all of a subject of %s that expires meanwhile, so it cannot look unfinished",
  async (topic) => {
    const subject = { topic, tenant: randomUUID(), key: "removed" };
    const { sequence } = await bus.streams.append(subject, "start", { after: 0 });
    for (let others = 0; others < 100; others++) await bus.streams.append({ ...subject, key: "other" }, "");
    await bus.streams.append(subject, "end", { after: sequence });

    const copied = [];
    for await (const entry of wholeJetStreamLog({ url: nats.url }).read([])) {
      if (entry.subject?.tenant !== subject.tenant || entry.subject.key !== subject.key) continue;
      copied.push(entry.payload);
      await bus.streams.purge(subject);
    }
    expect(copied).toEqual(["start", "end"]);
  },
);
