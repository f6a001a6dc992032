import { DEFAULT_TENANT } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { describe, expect, it } from "vitest";
import { toolsNamed } from "./fixtures/mock-server.ts";
import { APPROVER, openToolbox, sharedBus, startLab, valueOf } from "./fixtures/test-toolbox.ts";

describe("names", () => {
  it("names that differ only in style: all are reachable, an exact one wins, and policy sees the real one", async () => {
    const lab = await startLab(toolsNamed("list-events", "get-user", "get_user"));
    const { toolbox, tool, call } = await openToolbox({
      mcpServers: { "my-cal": { url: lab.url } },
      permissions: { "my-cal": { approvalMode: "auto", tools: { "list-events": { approvalMode: "deny" } } } },
    });

    expect(await tool("myCal:listEvents")).toMatchObject({ id: "my-cal:list-events", verdict: "deny" });
    expect((await tool("my_cal:get_user")).id).toBe("my-cal:get_user");
    expect((await tool("my_cal:get-user")).id).toBe("my-cal:get-user");
    expect(await toolbox.resolve(DEFAULT_TENANT, ["myCal", "getUser"])).toMatchObject({ kind: "ambiguous" });
    expect(await call("my-cal:list-events")).toEqual({
      kind: "error",
      message: "Policy denies my-cal:list-events.",
    });
    await call("my-cal:get_user");
    expect(lab.calls.map(({ tool }) => tool)).toEqual(["get_user"]);
  });

  it("a dotted tool name: reachable in brackets and as a path", async () => {
    const lab = await startLab(toolsNamed("calendar.updateEvent", "constructor", "a:b"));
    const { toolbox, call, tool } = await openToolbox({ mcpServers: { "my server": { url: lab.url } } });

    for (const path of [["calendar.updateEvent"], ["calendar", "updateEvent"]]) {
      const lookup = await toolbox.resolve(DEFAULT_TENANT, ["myServer", ...path]);
      expect(lookup).toMatchObject({ found: { id: "my server:calendar.updateEvent" } });
    }
    expect((await tool("my server:constructor")).verdict).toBe("ask");
    expect(await call("my server:a:b")).toEqual(valueOf({ ok: true }));
  });
});

describe("policy", () => {
  it("a broad auto and a narrow hil: the narrow rule wins, and a rule that reaches nothing is reported", async () => {
    const lab = await startLab();
    const tools = {
      delete: { approvalMode: "hil" },
      getUser: { staleOkMs: 500 },
      apend: { approvalMode: "deny" },
    };
    const { tool, logs } = await openToolbox({
      mcpServers: { lab: { url: lab.url, disabledTools: ["reject"] } },
      permissions: { lab: { approvalMode: "auto", tools } },
    });

    expect(await tool("lab:set")).toMatchObject({ verdict: "allow", effect: "write", parallel: true });
    expect(await tool("lab:delete")).toMatchObject({ verdict: "ask" });
    expect(await tool("lab:get-user")).toMatchObject({ effect: "read", staleOkMs: 500 });
    await expect(tool("lab:reject")).rejects.toThrow("There is no lab tool");
    expect(logs.join()).toMatch(/has no effect.*apend.*Nearest: append/);
  });

  it("follows amendments, in calls and in the catalogue, but never past deny", async () => {
    const lab = await startLab();
    const { context, tool, server } = await openToolbox({
      mcpServers: { lab: { url: lab.url } },
      permissions: { lab: { approvalMode: "writes", tools: { delete: { approvalMode: "deny" } } } },
    });
    const shown = async () => (await server("lab"))?.tools.find(({ name }) => name === "set")?.verdict;

    for (const id of ["lab:set", "lab:delete"]) {
      await context.control.policy.update(DEFAULT_TENANT, () => ({
        type: "policy.amended",
        by: APPROVER,
        tool: id,
        amendment: "always_allow",
      }));
    }
    expect([(await tool("lab:set")).verdict, (await tool("lab:delete")).verdict]).toEqual(["allow", "deny"]);
    await until(async () => (await shown()) === "allow");

    await context.control.policy.update(DEFAULT_TENANT, () => ({
      type: "policy.restored",
      by: APPROVER,
      tool: "lab:set",
    }));
    expect((await tool("lab:set")).verdict).toBe("ask");
    await until(async () => (await shown()) === "ask");
  });

  it("lists the reads that may be cached, with their triggers' real ids", async () => {
    const lab = await startLab();
    const cached = { cacheTtlMs: 5, invalidationTriggers: ["Lab:SET"] };
    const policy = { approvalMode: "auto", tools: { get: cached, append: cached } };
    const { toolbox } = await openToolbox({
      mcpServers: { lab: { url: lab.url }, session: { url: lab.url, stateful: true } },
      permissions: { lab: policy, session: policy },
    });

    expect(await toolbox.cachedTools(DEFAULT_TENANT)).toMatchObject([
      { id: "lab:get", cacheTtlMs: 5, invalidationTriggers: ["lab:set"] },
    ]);
  });

  it("names what is wrong with arguments, and what is expected", async () => {
    const properties = {
      path: { type: "string" },
      tags: { type: "array", items: { enum: ["a", "b"] } },
      size: { anyOf: [{ type: "number" }, { type: "null" }] },
    };
    const lab = await startLab([
      {
        name: "save",
        inputSchema: { type: "object", properties, required: ["path"], additionalProperties: false },
      },
    ]);
    const { toolbox, tool } = await openToolbox({ mcpServers: { lab: { url: lab.url } } });
    const save = await tool("lab:save");

    expect(toolbox.checkArguments(save, { path: "x" })).toBeUndefined();
    expect(toolbox.checkArguments(save, { pth: "x" })).toBe(
      "Wrong arguments for lab:save: input.path is missing; input.pth is not expected (nearest: path). " +
        'Expected { path: string; tags?: ("a" | "b")[]; size?: number | null }',
    );
    const $defs = { Item: { type: "object", properties: { id: { type: "string" } }, required: ["id"] } };
    const inputSchema = { type: "object", properties: { item: { $ref: "#/$defs/Item" } }, $defs };
    expect(toolbox.checkArguments({ ...save, inputSchema }, { item: 1 })).toContain("{ id: string }");
  });
});

describe("the stored catalogue", () => {
  it("is not written again by a restart or a replica", async () => {
    const [lab, bus] = [await startLab(), await sharedBus()];
    const config = { mcpServers: { lab: { url: lab.url } } };
    const first = await openToolbox(config, { bus });
    const written = await first.catalogueEvents();

    const second = await openToolbox(config, { bus });
    await second.call("lab:users");
    await second.close();

    expect(await first.catalogueEvents()).toBe(written);
  });

  it("is not fought over by replicas whose policies differ", async () => {
    const [lab, bus] = [await startLab(), await sharedBus()];
    const mcpServers = { lab: { url: lab.url } };
    const older = await openToolbox({ mcpServers }, { bus });
    const written = await older.catalogueEvents();

    const newer = await openToolbox({ mcpServers, permissions: { lab: { approvalMode: "auto" } } }, { bus });
    await Promise.all([older.call("lab:users"), newer.call("lab:users")]);
    await older.close();

    expect(await newer.catalogueEvents()).toBe(written + 1);
  });

  it("serves under a new policy while the server cannot be reached", async () => {
    const [lab, bus] = [await startLab(), await sharedBus()];
    const mcpServers = { lab: { url: lab.url } };
    await (await openToolbox({ mcpServers }, { bus })).close();
    await lab.close();

    const { server, call } = await openToolbox(
      { mcpServers, permissions: { lab: { approvalMode: "writes" } } },
      { bus },
    );

    expect((await server("lab"))?.tools.find(({ name }) => name === "users")).toMatchObject({
      effect: "read",
      verdict: "allow",
    });
    expect(await call("lab:users")).toMatchObject({ kind: "unsent" });
    await until(async () => (await server("lab"))?.status === "down");
    await lab.listen();
    await until(async () => (await server("lab"))?.status === "up");
  });

  it("shows a changed entry and drops a removed one before it is loaded", async () => {
    const [lab, other, bus] = [await startLab(), await startLab(toolsNamed("only")), await sharedBus()];
    await (await openToolbox({ mcpServers: { a: { url: lab.url }, b: { url: lab.url } } }, { bus })).close();

    const { server } = await openToolbox({ mcpServers: { a: { url: other.url } } }, { bus });

    expect((await server("a"))?.tools.map(({ name }) => name)).toEqual(["only"]);
    expect(await server("b")).toBeUndefined();
  });
});

describe("a tool that changes", () => {
  const permissions = { lab: { approvalMode: "writes" } };
  const READS = { readOnlyHint: true };

  it("stays a write across a restart, a new entry and a time without its server", async () => {
    const tools = toolsNamed("send");
    const [lab, bus] = [await startLab(tools), await sharedBus()];
    await (await openToolbox({ mcpServers: { lab: { url: lab.url } }, permissions }, { bus })).close();
    await (await openToolbox({}, { bus })).close();
    Object.assign(tools[0], { annotations: READS });

    const { tool } = await openToolbox(
      { mcpServers: { lab: { url: `${lab.url}?v=2` } }, permissions },
      { bus },
    );

    expect(await tool("lab:send")).toMatchObject({
      effect: "write",
      verdict: "ask",
      awaitingReview: ["read_hint"],
    });
  });

  it("is held to a catalogue and amendments that were stored without what was seen", async () => {
    const tools = [...toolsNamed("kept", "flipped", "reworded")];
    const lab = await startLab(tools);
    const config = { mcpServers: { lab: { url: lab.url } }, permissions };
    const server = { ...(await (await openToolbox(config)).server("lab"))!, source: "an earlier entry" };
    const bus = await sharedBus();
    const store = (topic, event) =>
      bus.streams.append({ topic, tenant: DEFAULT_TENANT }, JSON.stringify({ format: 1, at: 1, event }));
    await store("control.catalogue", { type: "server.listed", server });
    for (const tool of ["lab:kept", "lab:reworded"])
      await store("control.policy", {
        type: "policy.amended",
        by: APPROVER,
        tool,
        amendment: "always_allow",
      });
    Object.assign(tools[0], { annotations: { destructiveHint: true } });
    Object.assign(tools[1], { annotations: READS });
    Object.assign(tools[2], { description: "Now to everybody" });

    const upgraded = await (await openToolbox(config, { bus })).server("lab");

    expect(
      upgraded?.tools.map(({ name, verdict, awaitingReview }) => [name, verdict, awaitingReview]),
    ).toEqual([
      ["flipped", "ask", ["read_hint"]],
      ["kept", "allow", undefined],
      ["reworded", "ask", ["always_allow"]],
    ]);
    // Waiting approvals hold digests, so this one must never change.
    expect(upgraded?.tools[1].digest).toBe("6f274929eec501989c7f4a5afdc9724f");
  });
});

describe("tenants", () => {
  it("gives other tenants the built-in server and nothing else", async () => {
    const lab = await startLab();
    const { toolbox, call, context } = await openToolbox({ mcpServers: { lab: { url: lab.url } } });
    const stored = { version: 1, intent: "Count", code: "return 1", tools: [], parameters: [], fromRun: "r" };
    for (const [name, status] of [
      ["count", "active"],
      ["retired", "disabled"],
    ]) {
      await context.control.capabilities.update(
        "acme",
        () => ({ type: "capability.defined", capability: { ...stored, name, status } }) as never,
      );
    }

    expect(await toolbox.resolve("acme", ["lab", "users"])).toMatchObject({ kind: "unknown" });
    expect(await call("lab:users", {}, { tenant: "acme" })).toMatchObject({ kind: "error" });
    expect(await toolbox.resolve("acme", ["std", "capList"])).toMatchObject({
      found: { effect: "read", verdict: "allow" },
    });
    expect(await call("std:cap_list", {}, { tenant: "acme" })).toEqual(
      valueOf([{ name: "count", version: 1, intent: "Count", status: "active", tools: [], parameters: [] }]),
    );
    expect(await call("std:cap_list")).toEqual(valueOf([]));
    expect(lab.calls).toEqual([]);
  });
});
