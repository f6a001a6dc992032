// Versions, and the file that carries capabilities. They share the system that memory.test.ts has started.
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import type { remoteCli } from "../../support/cli.ts";
import type { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

type System = Awaited<ReturnType<typeof sharedSystem>>;
type Cli = ReturnType<typeof remoteCli>;

const fieldOf = (field: string): string => `return (await mcp.lab["get-user"]({ id: 1 })).${field};`;

function helpers(system: System) {
  const { client } = system;
  return {
    agent: client.withRole("agent"),
    call: (capability: string, args = {}) => client.submit({ capability, args }, WAIT),
    save: async (name: string, code: string, by = client) =>
      by.saveCapability({ run: (await system.run(code)).id, name }),
    change: (name: string, body: object, by = client) =>
      by.request("PATCH", `/v1/capabilities/${name}`, { body }),
    versionsOf: async (name: string) =>
      (await client.request("GET", `/v1/capabilities/${name}/versions`)).versions,
  };
}

export function describeVersions(system: System, { printed }: Cli): void {
  const { agent, call, save, change, versionsOf } = helpers(system);

  describe("versions", () => {
    test("are saved, recorded by runs, compared, rolled back, pinned and deleted", async () => {
      await save("about", fieldOf("name"));
      await save("about", fieldOf("team"));
      const run = await call("about");
      expect(run).toMatchObject({ result: "core", capabilities: [{ name: "about", version: 2 }] });
      expect(await printed("show", run.id)).toContain("about, version 2");
      expect(await printed("capabilities", "compare", "about")).toMatch(/^-.*\.name;\n\+.*\.team;$/m);
      await expect(change("about", { version: 1 }, agent)).rejects.toMatchObject({ code: "forbidden" });
      expect(await printed("capabilities", "rollback", "about")).toContain("at version 1");
      await printed("capabilities", "pin", "about");
      expect(await save("about", fieldOf("team.trim()"))).toMatchObject({ version: 3, currentVersion: 1 });
      expect(await printed("capabilities", "versions", "about")).toMatch(/current, pinned[^]*held back/);
      expect((await call("about")).result).toBe("Ana");
      await printed("capabilities", "delete", "about", "--only", "3");
      expect(await save("about", fieldOf("name.trim()"))).toMatchObject({ version: 4 });
    });

    test("become current only if callers cannot be surprised", async () => {
      await save("steady", fieldOf("name"));
      const heldBack = async (code: string, by = system.client) => (await save("steady", code, by)).heldBack;
      expect(await heldBack(fieldOf("age"))).toBe("its result has another shape");
      expect(await heldBack(`return "Ana";`)).toBe(`it has no parameter "id"`);
      expect(await heldBack(`await mcp.lab.set({ key: "k", value: 1 }); ${fieldOf("name")}`)).toContain(
        "lab:set",
      );
      // It gives the same as the current version, but only for the value that both runs had.
      expect(await heldBack(`await mcp.lab["get-user"]({ id: 1 }); return "Ana";`, agent)).toBe(
        "an agent saved it",
      );
      expect(await heldBack(fieldOf("name.trim()"))).toBeUndefined();
      await expect(save("steady", "return capabilities.steady();")).rejects.toThrow("The run calls steady");
      expect(await change("steady", { version: "previous" })).toMatchObject({ version: 1 });
    });

    test("a waiting run keeps its version, and caches follow the current one", async () => {
      await save("inner", fieldOf("name"));
      await save("outer", "return [await capabilities.inner()];");
      await change("outer", { cache: {} });
      await call("outer");
      expect((await call("outer")).capabilities).toEqual([{ name: "outer", version: 1 }]);
      const waiting = await system.run(`const first = await capabilities.inner();
        await ask.human({ question: "?" }); return [first, await capabilities.outer()];`);
      await save("inner", fieldOf("team"));
      expect((await call("outer")).result).toEqual(["core"]);
      expect((await system.decide(waiting, { action: "answer", value: "" })).result).toEqual([
        "Ana",
        ["Ana"],
      ]);
      expect((await call("outer")).result).toEqual(["core"]);
    });

    test("an erased run takes its version, and a rename holds for all", async () => {
      const { fromRun } = await save("fading", "return 11;");
      const run = (await system.run("return 12;", { intent: "twelve" })).id;
      await system.client.saveCapability({ run, name: "fading" });
      await change("fading", { name: "faded" });
      await system.client.request("DELETE", `/v1/runs/${fromRun}`);
      await until(async () => (await versionsOf("faded")).length === 1);
      expect(await call("faded")).toMatchObject({ result: 12, capabilities: [{ version: 2 }] });
    });
  });
}

const FILE = `format: 1
capabilities:
- name: greeting
  intent: greet the chosen colleague
  code: return "Hello, " + (await capabilities.colleague());
- name: colleague
  intent: which colleague is chosen
  tools: [lab:delete]
  parameters:
    - { name: id, default: 4 }
  code: |
    const user = await mcp.lab["get-user"]({ id: args.id });
    return \`\${user.name}\`;
`;

export function describeFiles(system: System, { reprise, printed }: Cli): void {
  const { call, save, versionsOf } = helpers(system);
  const load = async (file: string) =>
    (await system.client.request("POST", "/v1/capability-file", { body: { file } })).capabilities;

  describe("a file of capabilities", () => {
    test("is imported whole or not at all", async () => {
      await expect(load(FILE.replace("get-user", "get-usr"))).rejects.toThrow(/colleague: .*"get-usr"/);
      await expect(load(FILE.replace("capabilities.colleague", "capabilities.absent"))).rejects.toThrow(
        "absent",
      );
      await expect(load(FILE.replace("user.name", "capabilities.greeting()"))).rejects.toThrow(
        "calls itself",
      );
      await expect(versionsOf("greeting")).rejects.toMatchObject({ code: "not_found" });
    });

    test("makes no call, and an intent alone runs it only once it has been called by name", async () => {
      system.lab.reset();
      const { stdout } = await reprise(["capabilities", "import", "-"], {
        stdin: `\uFEFF${FILE.replaceAll("\n", "\r\n")}`,
      });
      expect(stdout).toBe("greeting is added.\ncolleague is added.\n");
      expect(await versionsOf("colleague")).toMatchObject([
        { tools: ["lab:get-user"], statistics: { runs: 0 } },
      ]);
      const byIntent = () => system.client.submit({ intent: "greet the chosen colleague" }, WAIT);
      expect((await byIntent()).error.message).toContain("nobody has called it yet");
      expect(system.lab.calls).toEqual([]);
      expect((await call("greeting")).result).toBe("Hello, Dov");
      await until(async () => (await byIntent()).result === "Hello, Dov");
    });

    test("is exported with what it calls, and importing it again changes nothing", async () => {
      const exported = await printed("capabilities", "export", "greeting");
      expect(exported).toMatch(/name: colleague[^]*code: \|\n +const user[^]*name: greeting/);
      for (const file of [FILE, exported])
        expect((await load(file)).map(({ outcome }) => outcome)).toEqual(["unchanged", "unchanged"]);
    });

    test("holds no secret, and is recognized although a comment went with one", async () => {
      await save("signing", `// Uses hunter2xyz\nreturn mcp.lab.users({ password: "hunter2xyz" });`);
      const exported = await printed("capabilities", "export", "signing");
      expect(exported).not.toContain("hunter2xyz");
      expect(await load(exported)).toMatchObject([{ outcome: "unchanged" }]);
    });

    test("with other code gives a version that waits, as does a new caller of it", async () => {
      const edited = FILE.replace("user.name", "user.team").replace("name: greeting", "name: hailing");
      expect(await load(edited)).toMatchObject([{ outcome: "added" }, { outcome: "kept", version: 2 }]);
      expect((await call("colleague")).result).toBe("Dov");
      expect((await call("hailing")).error.message).toContain("disabled");
      expect(await printed("capabilities", "export", "colleague", "--all-versions")).toMatch(
        /otherVersions[^]*user\.team/,
      );
    });
  });
}
