// A program that works on an earlier run's result.
import { expect, test } from "vitest";
import { shared } from "../../support/shared.ts";
import { startHosting } from "../tenancy/hosting.ts";

const hosting = shared(await startHosting({}));
const { newTenant, as } = await hosting.startReplica();
const [acme, rival] = [await newTenant(), await newTenant()];

const resultOf = (run: string, options = "{}") => `await mcp.std.run_result({ run: "${run}" }, ${options})`;
const refusalOf = async (who: typeof acme, run: string) =>
  (await who.run(`try { ${resultOf(run)}; } catch (error) { return error.name + ": " + error.message; }`))
    .result;

test("any key of the tenant gets it whole, with exact integers, and raw on request", async () => {
  const { id } = await acme.run(`return { id: 12345678901234567891n, rows: Array(50_000).fill("row") };`);
  const colleague = as((await acme.send("POST", `/v1/tenants/${acme.id}/keys`, { role: "agent" })).body.key);
  const later = await colleague.run(`
    const { id, rows } = ${resultOf(id)};
    const raw = ${resultOf(id, "{ raw: true }")};
    return [String(id), rows.length, raw.structuredContent.id === id, raw.content[0].text.slice(0, 27)];`);
  expect(later.result).toEqual(["12345678901234567891", 50_000, true, '{"id":12345678901234567891,']);
});

test("a run that is unknown, another tenant's or not completed is an error that can be caught", async () => {
  const [done, failed] = [await acme.run("return 1;"), await acme.run("throw new Error();")];
  const waiting = await acme.run(`return ask.agent("Go on?");`);
  expect((await acme.run(`return ${resultOf(done.id)};`)).result).toBe(1);
  expect(await refusalOf(rival, done.id)).toBe(`ToolError: There is no run "${done.id}".`);
  expect(await refusalOf(acme, "*.>")).toBe('ToolError: There is no run "*.>".');
  expect(await refusalOf(acme, failed.id)).toMatch(/^ToolError: .* its status is failed/);
  expect(await refusalOf(acme, waiting.id)).toMatch(/^ToolError: .* its status is waiting/);
});

test("an erased run is refused, and a run that read it before is erased too", async () => {
  const { id } = await acme.run("return 1;");
  const reader = await acme.run(`return ${resultOf(id)};`);
  await acme.send("DELETE", `/v1/runs/${id}`);
  expect(await refusalOf(acme, id)).toMatch(/^ToolError: .* was erased/);
  await expect(acme.client.run(reader.id)).rejects.toThrow("was erased");
});
