import { aSubmission, testContext } from "@reprise/testing";
import { afterAll, describe, expect, test } from "vitest";
import { encodeBatch } from "./batch.ts";
import { Journals, Signer, verifyJournal } from "./index.ts";

const context = await testContext();
const journals = new Journals(context.bus);
const signer = new Signer(context.secretKey);
afterAll(() => context.close());

const line = (text) => [{ type: "log.written", at: 1, lines: [text] }];
const END = [
  { type: "run.concluded", at: 2, outcome: { status: "completed", result: 1 } },
  { type: "run.ended", at: 2, counts: {} },
];

test("opening a journal twice gives the first", async () => {
  await journals.open(aSubmission({ run: "twice", intent: "first" }));
  const again = await journals.open(aSubmission({ run: "twice", intent: "second" }));
  expect([again.events.length, again.state.submission.intent]).toEqual([1, "first"]);
});

test("a run keeps its latest 16 offers, which no other run can find", async () => {
  const ref = { tenant: "default", run: "offered" };
  for (let id = 0; id <= 16; id++)
    await journals.offers.keep(ref, { id: String(id), decision: "d1", calls: [], callsBefore: 0 });
  const find = async (id, run = ref.run) => (await journals.offers.find({ ...ref, run }, id))?.id;
  expect([await find("0"), await find("1"), await find("1", "other")]).toEqual([undefined, "1", undefined]);
});

test("a writer that is behind appends nothing until it has caught up", async () => {
  const ahead = await journals.open(aSubmission({ run: "race" }));
  const behind = await journals.load(ahead.ref);
  expect([await journals.append(ahead, line("a")), await journals.append(behind, line("b"))]).toEqual([
    true,
    false,
  ]);
  await journals.refresh(behind);
  await journals.append(behind, line("b"));
  expect((await journals.load(ahead.ref)).state.logs.toArray()).toEqual(["a", "b"]);
});

test("an append whose acknowledgement was lost is not taken for a conflict", async () => {
  const first = await journals.open(aSubmission({ run: "lost" }));
  const retry = await journals.load(first.ref);
  await journals.append(first, line("a"));
  expect([await journals.append(retry, line("a")), retry.head]).toEqual([true, first.head]);
});

test("a follower in the writer's process ends with what a reader of the log gets", async () => {
  const ref = { tenant: "default", run: "shared" };
  const watching = journals.watch(ref, (state) => state.endedAt !== undefined, { timeoutMs: 60_000 });
  const written = await journals.open(aSubmission(ref), ...line("a"));
  const behind = await journals.load(ref);
  await Promise.all([journals.append(written, line("b")), journals.append(behind, line("lost"))]);
  await journals.append(written, END);
  const [followed, read] = [await watching, await journals.load(ref)];
  expect([followed.events, followed.state, followed.head]).toEqual([read.events, read.state, read.head]);
  expect(read.state.logs.toArray()).toEqual(["a", "b"]);
});

test("waiting hears of a journal that does not exist yet, and gives up when told to", async () => {
  const ref = { tenant: "default", run: "later" };
  const waiting = journals.waitFor(ref, (state) => state.logs.size > 0, { timeoutMs: 60_000 });
  await journals.append(await journals.open(aSubmission(ref)), line("a"));
  expect((await waiting).state.logs.toArray()).toEqual(["a"]);
  expect(
    (await journals.waitFor(ref, () => false, { timeoutMs: 60_000, signal: AbortSignal.timeout(5) })).ref,
  ).toEqual(ref);
});

test("runs are listed newest first, in pages, by status, for one tenant", async () => {
  for (const run of ["r1", "r2", "r3", "r4", "r5"]) {
    const journal = await journals.open(aSubmission({ tenant: "acme", run }));
    if (run === "r2") await journals.append(journal, END);
  }
  const pages = [];
  let cursor;
  do {
    const page = await journals.list("acme", { limit: 2, cursor });
    pages.push(page.runs.map(({ id }) => id));
    cursor = page.nextCursor;
  } while (cursor);
  expect(pages).toEqual([["r5", "r4"], ["r3", "r2"], ["r1"]]);
  expect((await journals.list("acme", { limit: 9, status: "completed" })).runs).toMatchObject([{ id: "r2" }]);
  await expect(journals.list("acme", { limit: 1, cursor: "x" })).rejects.toThrow("cursor");
});

describe("verifying", async () => {
  const journal = await journals.open(aSubmission({ run: "signed" }));
  for (const events of [line("paid 10 \ud83d"), END])
    await journals.append(journal, events, { sign: signer.sign });
  const batches = await journals.batches(journal.ref);
  const verify = (texts) => verifyJournal(texts, signer.publicKey);

  async function rewritten(sign) {
    const middle = await encodeBatch({
      previous: JSON.parse(batches[0]).hash,
      status: "running",
      events: line("paid 99"),
    });
    return [
      batches[0],
      middle.text,
      (await encodeBatch({ previous: middle.hash, status: "completed", events: END, sign })).text,
    ];
  }

  test("an untouched journal bears our signature, and an unfinished one none", () => {
    expect(verify(batches)).toMatchObject({ signature: "own", difference: undefined });
    expect(verify(batches.slice(0, 2))).toMatchObject({ signature: "none", difference: undefined });
  });

  test("finds an altered batch and a missing one", () => {
    expect(verify(batches.map((text) => text.replace("paid 10", "paid 99"))).difference).toMatchObject({
      index: 1,
    });
    expect(verify([batches[0], batches[2]]).difference.message).toMatch(/chain is broken/);
  });

  test("a chain that was recomputed cannot keep or forge the signature", async () => {
    expect(verify(await rewritten(() => JSON.parse(batches[2]).seal)).signature).toBe("invalid");
    expect(verify(await rewritten(undefined)).signature).toBe("invalid");
    expect(verify(await rewritten(new Signer(Buffer.from("another secret")).sign)).signature).toBe("foreign");
  });

  test("refuses what is not a journal", () => {
    expect(() => verify(["{}"])).toThrow("Batch 0 of the journal cannot be read");
    expect(() => verify(batches.slice(1))).toThrow("does not begin with run.submitted");
  });
});
