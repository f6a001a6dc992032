import { eraseJournal } from "@reprise/journal";
import { until } from "@reprise/testing";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { OFFICE, tool } from "../fixtures/samples.ts";
import { startTestLearner } from "../fixtures/test-learner.ts";

const DAY_MS = 86_400_000;

const lookUp = (id, rest) => ({
  intent: `name of employee ${id}`,
  code: `return (await mcp.hr["get-user"]({ id: ${id} })).name;`,
  calls: ["hr:get-user"],
  ...rest,
});
const failing = { status: "failed", calls: [{ tool: "hr:get-user", status: "failed" }] };
const call = (name, rest) => ({
  code: `return await capabilities.${name}(args);`,
  calls: ["hr:get-user"],
  capabilities: [{ name, version: 1 }],
  ...rest,
});
const thrice = (run) => [run, run, run];

// PGlite is slower, and tests/integration/learning makes capabilities on it.
describe.each(process.env.LONG ? ["PostgreSQL", "PGlite"] : ["PostgreSQL"])("on %s", (engine) => {
  let learner;
  beforeAll(async () => void (learner = await startTestLearner({ engine })));
  afterAll(() => learner.close());

  const tenantWith = (...runs) => learner.tenantWith(...runs);
  const promoted = () => tenantWith(lookUp(1), lookUp(2), lookUp(3));

  test("a capability that is promoted just as its run is erased does not stay", async () => {
    const client = await learner.tenant();
    const { streams } = learner.context.bus;
    const append = streams.append;
    let erased;
    // After the learner has recorded the run, and before it defines the capability.
    using _racing = vi.spyOn(streams, "append").mockImplementation(async (subject, payload, options) => {
      if (subject.topic === "control.capabilities" && !erased) {
        erased = JSON.parse(payload).event.capability.fromRun;
        const by = { tenant: client.tenant, id: "admin", role: "admin" };
        await eraseJournal(streams, { tenant: client.tenant, run: erased }, by);
      }
      return append(subject, payload, options);
    });
    for (const id of [1, 2, 3]) await client.emit(lookUp(id));
    await until(async () => (await client.ask("capabilities")).capabilities.length === 0 && erased);
  });

  test.concurrent("the third success promotes a program, and later ones only add to its record", async () => {
    const { first, after, discover } = await tenantWith(lookUp(1), lookUp(2));
    expect(first).toEqual([]);
    expect(await after(lookUp(3))).toMatchObject([
      {
        name: "name_of_employee",
        intent: "name of employee 3",
        code: `return (await mcp.hr["get-user"]({ id: args.id })).name;`,
        parameters: [{ name: "id", type: "number", default: 3 }],
        tools: ["hr:get-user"],
        status: "active",
      },
    ]);
    const later = await after(lookUp(4), ...thrice(call("name_of_employee")));
    expect(later).toMatchObject([{ version: 1, statistics: { runs: 7, successRate: 1 } }]);
    expect((await discover("what is the name of an employee")).capabilities).toHaveLength(1);
    expect((await discover("weather in Oslo")).capabilities).toEqual([]);
  });

  test.concurrent("it takes 80% success, and a recent one", async () => {
    const shaky = await tenantWith(lookUp(0, failing), lookUp(1), lookUp(2), lookUp(3));
    expect(shaky.first).toEqual([]);
    expect(await shaky.after(lookUp(4))).toHaveLength(1);
    const old = await tenantWith(...thrice(lookUp(1, { endedAt: Date.now() - 30 * DAY_MS })));
    expect(old.first).toEqual([]);
    expect(await old.after(lookUp(2))).toHaveLength(1);
  });

  test.concurrent("a run whose call was rejected is no success, even if it caught the error", async () => {
    const { first } = await tenantWith(
      ...thrice(lookUp(1, { calls: [{ tool: "hr:get-user", status: "rejected" }] })),
    );
    expect(first).toEqual([]);
  });

  test.concurrent(
    "programs that agree, for a like intent and the same tools, promote the most reliable, with its own figures",
    async () => {
      const count = (code, intent = "count the employees") => ({
        intent,
        code,
        calls: ["hr:users"],
        result: 4,
      });
      const length = count("return (await mcp.hr.users()).length;");
      const { first, after } = await tenantWith(
        length,
        length,
        count("return await mcp.hr.users();", "payroll report"),
      );
      expect(first).toEqual([]);
      const other = count(
        "const all = await mcp.hr.users(); return all.length;",
        "count our employees please",
      );
      expect(await after(other)).toMatchObject([{ code: length.code, statistics: { runs: 2 } }]);
    },
  );

  test.concurrent("other proven code makes a second capability only if it does another job", async () => {
    const { after } = await promoted();
    const code = (field) => `const { ${field} } = await mcp.hr["get-user"]({ id: 7 }); return ${field};`;
    expect(await after(...thrice(lookUp(7, { code: code("name") })))).toHaveLength(1);
    const all = await after(...thrice(lookUp(7, { code: code("age"), intent: "age of employee 7" })));
    expect(all.map(({ name }) => name)).toEqual(["age_of_employee", "name_of_employee"]);
  });

  describe("a proven program for a capability's job", () => {
    const answering = (id, rest) => lookUp(id, { result: `name ${id}`, ...rest });
    const wasteful = (id) =>
      answering(id, {
        code: `await mcp.hr.users(); return (await mcp.hr["get-user"]({ id: ${id} })).name;`,
        calls: ["hr:users", "hr:get-user"],
      });
    const versionsOf = async ({ ask }) =>
      (await ask("capabilityVersions", { name: "name_of_employee" })).versions;
    const firstVersion = () => tenantWith(wasteful(1), wasteful(2), wasteful(3));

    test.concurrent(
      "takes over if it gives the same with fewer calls, and stays out after a rollback",
      async () => {
        const client = await firstVersion();
        expect(await client.after(answering(1), answering(2), answering(9))).toMatchObject([
          { version: 2, intent: "name of employee 3", parameters: [{ default: 3 }], tools: ["hr:get-user"] },
        ]);
        await client.after(
          call("name_of_employee", { capabilities: [{ name: "name_of_employee", version: 2 }] }),
        );
        expect((await versionsOf(client)).map(({ statistics }) => statistics.runs)).toEqual([3, 4]);
        await client.ask("changeCapability", { name: "name_of_employee", change: { version: "previous" } });
        expect(await client.after(answering(3), wasteful(4))).toMatchObject([{ version: 1 }]);
      },
    );

    test.concurrent("gives its callers its tools in place of the old ones", async () => {
      const client = await firstVersion();
      const code = "await mcp.mail.send({ to: await capabilities.name_of_employee() });";
      await client.after(...thrice({ intent: "greet", code, calls: [...wasteful(1).calls, "mail:send"] }));
      await client.after(answering(1), answering(2), answering(3));
      await client.list([OFFICE[1]]);
      expect((await client.after())[0]).toMatchObject({
        tools: ["mail:send", "hr:get-user"],
        status: "active",
      });
    });

    test.concurrent("takes over if it fails less", async () => {
      const client = await tenantWith(answering(1), answering(2), answering(3));
      await client.after(answering(1, failing));
      const careful = (id) =>
        answering(id, { code: `return (await mcp.hr["get-user"]({ id: ${id} }))?.name;` });
      expect(await client.after(careful(1), careful(2), careful(3))).toMatchObject([{ version: 2 }]);
    });

    test.concurrent.each([
      ["gives another result", [answering(1), answering(2, { result: "other" }), answering(3)]],
      ["has had only one of its inputs", [answering(1), answering(8), answering(9)]],
    ])("is no version if it %s", async (_, runs) => {
      const client = await firstVersion();
      await client.after(...runs);
      expect(await versionsOf(client)).toHaveLength(1);
    });

    const mayWrite = (id) =>
      answering(id, { code: `if (state.x) await mcp.files.delete(); ${lookUp(id).code}` });
    test.concurrent.each([
      [{ pinned: true }, answering, "version 1 was pinned"],
      [{}, mayWrite, "it also calls files:delete, which is not a read"],
    ])("is held back after %j", async (change, run, heldBack) => {
      const client = await firstVersion();
      await client.ask("changeCapability", { name: "name_of_employee", change });
      expect(await client.after(run(1), run(2), run(3))).toMatchObject([{ version: 1 }]);
      expect(await versionsOf(client)).toMatchObject([{ version: 1 }, { version: 2, heldBack }]);
    });
  });

  test.concurrent("a secret reaches neither the code, the defaults, the intent nor the name", async () => {
    const code = `await mcp.mail.send({ password: "hunter22" });`;
    const { first } = await tenantWith(...thrice({ intent: "send as hunter22", code, calls: ["mail:send"] }));
    expect(first).toHaveLength(1);
    expect(JSON.stringify(first)).not.toContain("hunter22");
  });

  test.concurrent("an intent alone is matched to a read, with its parameter", async () => {
    const { ask } = await promoted();
    expect(await ask("match", { intent: "name of employee 4" })).toEqual({
      kind: "matched",
      name: "name_of_employee",
      args: { id: 4 },
    });
    expect(await ask("match", { intent: "name of the employee" })).toMatchObject({
      kind: "unmatched",
      suggestions: { capabilities: [{ name: "name_of_employee" }] },
    });
  });

  test.concurrent.each([
    ["writes", `await mcp.files.delete({ path: "a" });`, "files:delete"],
    [
      "writes in a branch that it has never taken",
      `if (!(await mcp.files.read())) await mcp.files.delete();`,
      "files:read",
    ],
    ["chooses its tool at run time", `await mcp.files[["read"][0]]();`, "files:read"],
  ])("an intent alone never runs a capability that %s", async (_, code, called) => {
    const { first, ask } = await tenantWith(...thrice({ intent: "tidy up", code, calls: [called] }));
    expect(first).toHaveLength(1);
    expect(await ask("match", { intent: "tidy up" })).toMatchObject({
      kind: "unmatched",
      reason: expect.stringContaining("tidy_up"),
    });
  });

  test.concurrent("long intents that start alike are not taken for one another", async () => {
    const intent = (end) => `${"summarise this text ".repeat(200)}${end}`;
    const { first, ask } = await tenantWith(...thrice(lookUp(1, { intent: intent("briefly") })));
    expect(first).toHaveLength(1);
    expect((await ask("match", { intent: intent("at length") })).kind).toBe("unmatched");
  });

  test.concurrent("failures degrade a capability, and successes restore it", async () => {
    const { after, discover, ask } = await promoted();
    const stopped = call("name_of_employee", { status: "aborted" });
    expect(await after(...thrice(stopped))).toMatchObject([{ status: "active" }]);
    expect(await after(...thrice(call("name_of_employee", failing)))).toMatchObject([{ status: "degraded" }]);
    expect((await discover("name of employee 3")).capabilities).toEqual([]);
    expect((await ask("match", { intent: "name of employee 3" })).kind).toBe("unmatched");
    expect(await after(...thrice(call("name_of_employee")))).toMatchObject([{ status: "active" }]);
  });

  test.concurrent(
    "it is not offered from a change to its tool until that is checked, undone or accepted",
    async () => {
      const { after, list, ask, discover } = await promoted();
      const changed = [tool("hr:get-user", "Now by email")];
      await list(changed);
      expect((await discover("name of employee 3")).capabilities).toEqual([]);
      expect(await after()).toMatchObject([{ status: "active" }]);
      await list([tool("hr:users", "Only this is left")]);
      expect(await after()).toMatchObject([{ status: "degraded", problem: "The tool hr:get-user is gone." }]);
      await list(OFFICE);
      expect(await after()).toMatchObject([{ status: "active" }]);
      await list(changed);
      const enable = () =>
        ask("changeCapability", { name: "name_of_employee", change: { status: "active" } });
      expect(await enable()).toMatchObject({ status: "active" });
      await list([tool("hr:users", "Only this is left")]);
      await expect(enable()).rejects.toThrow("hr:get-user is gone");
    },
  );

  test.concurrent("renaming keeps its record, and is refused while another capability calls it", async () => {
    const { after, ask } = await promoted();
    await after(call("name_of_employee"));
    const renamed = await ask("changeCapability", { name: "name_of_employee", change: { name: "who" } });
    expect(renamed).toMatchObject({ name: "who", version: 1, statistics: { runs: 4 } });
    const code = `await mcp.mail.send({ to: await capabilities.who() });`;
    const all = await after(
      ...thrice(call("who", { intent: "greet", code, calls: ["hr:get-user", "mail:send"] })),
    );
    expect(all).toMatchObject([{ name: "greet", uses: ["who"] }, { name: "who" }]);
    await expect(ask("changeCapability", { name: "who", change: { name: "other" } })).rejects.toThrow(
      "greet calls it",
    );
    await expect(ask("changeCapability", { name: "greet", change: { name: "WHO" } })).rejects.toMatchObject({
      code: "name_taken",
    });
    await ask("changeCapability", { name: "who", change: { status: "disabled" } });
    expect((await after()).map(({ status }) => status)).toEqual(["degraded", "disabled"]);
  });

  test.concurrent("a deleted capability comes back only through new runs, even after a rebuild", async () => {
    const { after, ask, train } = await promoted();
    await ask("removeCapability", { name: "name_of_employee" });
    await ask("rebuild", { everyTenant: false });
    await train();
    expect(await after(lookUp(5), lookUp(6))).toEqual([]);
    await expect(ask("capability", { name: "name_of_employee" })).rejects.toMatchObject({
      code: "not_found",
    });
    expect(await after(lookUp(7, { endedAt: Date.now() + 1 }), lookUp(8))).toHaveLength(1);
  });
});
