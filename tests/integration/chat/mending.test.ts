import { calling, type ModelRequest } from "@reprise/testing";
import { expect, test } from "vitest";
import { WAIT } from "../../support/system.ts";
import { issueKey } from "../../support/tenants.ts";
import { chatSystem } from "./setup.ts";

const { client, a, written, final } = await chatSystem({
  config: () => ({ chat: { routing: { default: ["a"] } } }),
});

const ask = () => client.chat({ text: "Store it", mode: "simple" });
const append = (value: string) => `await mcp.lab.append({ key: "k", value: "${value}" });`;
const failing = (value: string) =>
  calling("execute", {
    code: `${append(value)}\nconst page = await mcp.lab.page({});\nreturn page.nothing.length;`,
  });

test("a model is told of shapes and of how to continue, and its mend repeats no write", async () => {
  const mend = ({ prompt }: ModelRequest) =>
    calling("execute", {
      code: `${append("one")} ${append("two")}`,
      continues: /continues: \\?"(\w+)/.exec(prompt)?.[1],
    });
  a.script(failing("one"), mend, "Done.");
  expect(await ask()).toMatchObject({ status: "completed" });
  expect(a.requests[1].prompt).toMatch(/TypeError[^]*lab:\S+ gave: /);
  expect(written()).toEqual(["one", "two"]);
});

test("a failed run's write that is sent again waits for whoever is chatting", async () => {
  a.script(failing("three"), calling("execute", { code: append("three") }), "Done.");
  const reply = await ask();
  expect(reply).toMatchObject({ status: "needs_confirm", pending: [{ kind: "repeat" }] });
  await client.decide(reply.pending[0].run, reply.pending[0].id, { action: "reuse" });
  expect(await final(reply)).toMatchObject({ text: "Done." });
  expect(written()).toEqual(["three"]);
});

test("another agent's key cannot continue a chat's run, and an approver's can", async () => {
  a.script(failing("four"), "It failed.");
  await ask();
  const continues = /continues: \\?"(\w+)/.exec(a.requests.at(-1).prompt)[1];
  const mendAs = async (role: string) =>
    (await issueKey(client, role)).client.submit({ code: append("four"), continues }, WAIT);
  await expect(mendAs("agent")).rejects.toMatchObject({ code: "not_found" });
  expect([(await mendAs("approver")).status, written()]).toEqual(["completed", ["four"]]);
});
