import { type CatalogueServer, EXPOSED_NAME, exposeList } from "@reprise/contracts";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exposedByName, nameClashesOf } from "./exposed-tools.ts";

function serverWith(server: string, name: string, as?: string): CatalogueServer {
  const tool = { id: `${server}:${name}`, server, name, description: "", inputSchema: {}, digest: "" };
  const tools = [{ ...tool, effect: "read", verdict: "allow", exposure: { as } } as const];
  return { name: server, status: "up", parallel: true, tools };
}

const namesIn = (...servers: CatalogueServer[]): string[] => [...exposedByName(servers).keys()];

test("names fit clients' limits, differ, and do not depend on the other tools", () => {
  const part = fc.string({
    unit: fc.constantFrom("a", "_", "__", ".", "é", "x".repeat(40)),
    minLength: 1,
    maxLength: 3,
  });
  const pairs = fc.uniqueArray(fc.tuple(part, part), {
    selector: (pair) => pair.join(":"),
    minLength: 30,
    maxLength: 60,
  });
  const property = fc.property(pairs, (all) => {
    const servers = all.map(([server, name]) => serverWith(server, name));
    expect(namesIn(...servers)).toEqual(servers.flatMap((one) => namesIn(one)));
    for (const name of namesIn(...servers)) expect(name).toMatch(EXPOSED_NAME);
  });
  fc.assert(property, { seed: 1 });
});

test("a chosen name that two tools claim goes to neither, and displaces no default name", () => {
  const servers = [
    serverWith("a", "find", "search"),
    serverWith("b", "find", "search"),
    serverWith("c", "find", "a__find"),
    serverWith("d", "find", "look"),
  ];
  expect(namesIn(...servers)).toEqual(["a__find", "b__find", "c__find", "look"]);
  expect(nameClashesOf(servers, "b")).toEqual([
    "Another tool claims the name search, so b:find is exposed as b__find.",
  ]);
  expect(nameClashesOf(servers, "d")).toEqual([]);
});

test.each([[[{ tool: "a", as: "execute" }]], [[{ tool: "a", as: "a.b" }]], [["a", { tool: "a", as: "b" }]]])(
  "expose cannot be %j",
  (items) => expect(exposeList.safeParse(items).success).toBe(false),
);
