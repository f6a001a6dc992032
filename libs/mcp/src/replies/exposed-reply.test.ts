import type { OwnRun } from "@reprise/contracts";
import { expect, test } from "vitest";
import { exposedReply } from "./exposed-reply.ts";

const SETTINGS = { replyChars: 4000, waitMs: 0, formatCommand: () => "" };
const DONE = { type: "text", text: "Done." };

function ended(content: object[], rest: object = {}): OwnRun {
  const run = { id: "r", status: "completed", logs: [], pending: [], createdAt: 0, endedAt: 0, ...rest };
  return { run, exposed: { server: "s", result: { content } } } as unknown as OwnRun;
}

test("an old outcome says so only to a call that may have been meant as a new one", () => {
  expect(exposedReply(ended([DONE]), SETTINGS).content).toEqual([DONE]);
  expect(exposedReply(ended([DONE]), SETTINGS, { isRepeat: true }).content).toMatchObject([
    DONE,
    { text: expect.stringContaining("Nothing was sent again") },
  ]);
});

test("an approver's edit is reported, and a block that is not valid becomes text", () => {
  const { content } = exposedReply(ended([{ type: "odd" }], { editedCalls: [{ args: { n: 2 } }] }), SETTINGS);
  expect(content).toMatchObject([{ text: '{"type":"odd"}' }, { text: expect.stringContaining('{"n":2}') }]);
});
