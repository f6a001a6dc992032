// The HTTP interface in front of the real services.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { GatewayClient } from "@reprise/client";
import { expect, test } from "vitest";
import { remoteCli } from "../../support/cli.ts";
import { sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY, WAIT } from "../../support/system.ts";

const WRITE = `return await mcp.gated.append({ key: "k", value: 1 });`;

const system = await sharedSystem();
const { client } = system;
const cli = remoteCli(client);

test("approving after a restart, from another client, and twice has one effect", async () => {
  const { id, pending } = await system.run(WRITE);
  await system.restart();
  const other = new GatewayClient({ url: client.url, key: OPERATOR_KEY });
  const approve = () => other.decide(id, pending[0].id, { action: "approve" }, WAIT);
  const views = [...(await Promise.all([approve(), approve()])), await approve()];
  expect(views.map(({ result }) => result)).toEqual(Array(3).fill({ length: 1 }));
  expect(system.lab.writes).toHaveLength(1);
});

test("of two different answers at once, one stands and the other is refused", async () => {
  const { id, pending } = await system.run(`return await ask.human({ question: "Which?" });`);
  const answers = await Promise.allSettled(
    ["a", "b"].map((value) => client.decide(id, pending[0].id, { action: "answer", value }, WAIT)),
  );
  const won = answers.findIndex(({ status }) => status === "fulfilled");
  expect([answers[won].value.result, answers[1 - won].reason.code]).toEqual(["ab"[won], "already_decided"]);
});

test("a command can follow its run at once", async () => {
  const { id } = await client.submit({ code: WRITE });
  expect((await client.command(id, { type: "abort" }, WAIT)).status).toBe("aborted");
});

test("a plan runs nothing, and a program that cannot run is refused with its position", async () => {
  const plan = await client.plan({ code: WRITE });
  expect([Object.keys(plan), system.lab.calls]).toEqual([
    ["logical", "physical", "fusionRate", "diagnostics"],
    [],
  ]);
  await expect(client.plan({ code: "\nconst = ;" })).rejects.toMatchObject({
    name: "RefusedError",
    code: "invalid_program",
    message: expect.stringMatching(/^SyntaxError at line 2, column 7/),
  });
});

test("a source over its limit is a failed run that names the limit", async () => {
  const { error } = await system.run(`// ${"x".repeat(1_100_000)}`);
  expect([error.name, error.message]).toEqual(["LimitError", expect.stringContaining("limits.sourceBytes")]);
});

test("reprise types writes the tools' declarations to a file or to stdout", async () => {
  await cli.reprise(["types", "new folder/tools.d.ts"]);
  const written = readFileSync(join(cli.project.path, "new folder/tools.d.ts"), "utf8");
  expect(written).toContain('getUser: LabServer["get-user"];');
  expect(await cli.printed("types", "-")).toBe(written);
});

test.each(["12345678901234567891", "9007199254740991", "100000000000000000000", '"12345678901234567891"'])(
  "the id %s comes back with its own digits",
  async (id) => {
    const response = await fetch(`${system.client.url}/v1/runs?wait=60000`, {
      method: "POST",
      headers: { authorization: `Bearer ${OPERATOR_KEY}` },
      body: `{"code": "return args.id;", "args": {"id": ${id}}}`,
    });
    expect(await response.text()).toContain(`"result":${id},`);
  },
);
