import { calling, until } from "@reprise/testing";
import { expect, test } from "vitest";
import { CliRun, remoteCli } from "../../support/cli.ts";
import { chatSystem, heldReply } from "./setup.ts";

// With one slot, a later message is answered only if the stopped request has really been broken off.
const { client, a, lab, final } = await chatSystem({
  config: () => ({ chat: { slots: 1, routing: { default: ["a"] } } }),
});
const { project } = remoteCli(client);

test("a stop breaks off the request to a model, and the next message is answered", async () => {
  a.script(heldReply().line, "Second.");
  const first = await client.chat({ text: "One", mode: "simple" }, { waitMs: 0 });
  const { conversation } = first;
  const second = await client.chat({ text: "Two", mode: "simple", conversation }, { waitMs: 0 });
  await until(() => a.requests.length === 1);
  await client.stopChat(first);
  expect(await final(first)).toMatchObject({ status: "failed", stoppedBy: expect.any(String) });
  expect(await final(second)).toMatchObject({ status: "completed", text: "Second." });
  expect(await client.stopChat(second)).toMatchObject({ status: "completed" });
});

test("a stop aborts the run that waits for a decision", async () => {
  a.script(calling("gated__append", { key: "k", value: 1 }));
  const reply = await client.chat({ text: "Store it", mode: "simple" });
  await client.stopChat(reply);
  expect(await final(reply)).toMatchObject({ status: "failed", pending: [] });
  expect(await client.request("GET", `/v1/runs/${reply.pending[0].run}`)).toMatchObject({
    status: "aborted",
  });
  expect(lab.writes).toEqual([]);
  expect(a.requests).toHaveLength(1);
});

test("Ctrl-C stops the reply to reprise chat", async () => {
  a.script(heldReply().line);
  const command = new CliRun(project, ["chat", "--mode", "simple", "Hello"]);
  await command.see("simple");
  command.signal("SIGINT");
  expect(await command.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("Stopped by") });
});
