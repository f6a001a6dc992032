import type { Json } from "@reprise/util/json";
import fc from "fast-check";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { ConfigError } from "../document/config-error.ts";
import { parseDocumentText } from "../document/document.ts";
import { editConfigText } from "../document/edit.ts";
import { configOf } from "./config.ts";

const SEED = 20_261_225;
const read = (text: string, file: string) =>
  configOf(parseDocumentText(text, file), { file, cwd: "/project", env: { A: "a" } });

const SAMPLE = {
  mcpServers: {
    files: { command: "npx", args: ["-y", "${A}"], env: { K: "v" } },
    crm: { url: "https://crm.example/mcp", headers: { X: "y" }, oauth: {} },
  },
  permissions: { files: { approvalMode: "writes", tools: { move: { effect: "read" } } } },
  limits: { cpuMs: 5 },
};
const WORDS =
  "mcpServers servers permissions projects inputs command args env url headers tools type oauth auth disabled __proto__ constructor toString a".split(
    " ",
  );
const SIGNS = [
  ..."{}[]:,\"'\\#&*!|>%-?\t\n\0é",
  "${",
  "${A:-",
  "<<: ",
  "---\n",
  "!!binary ",
  "!!set ",
  "/*",
  "&x ",
  "*x ",
];

const file = fc.constantFrom("/c/reprise.yaml", "/c/reprise.json", "/c/mcp.json", "/c/config");
const damaged = fc
  .tuple(
    fc.constantFrom(stringify(SAMPLE), JSON.stringify(SAMPLE, null, 2)),
    fc.array(fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom("", ...WORDS, ...SIGNS)), { maxLength: 4 }),
  )
  .map(([text, edits]) =>
    edits.reduce(
      (now, [at, cut, put]) => now.slice(0, at % now.length) + put + now.slice((at % now.length) + cut),
      text,
    ),
  );
const tree = fc.jsonValue({ maxDepth: 2 });
const keyed = (value: fc.Arbitrary<unknown>) =>
  fc.dictionary(fc.constantFrom(...WORDS), fc.oneof(value, value, tree), { maxKeys: 3 });
const misshapen = keyed(keyed(keyed(fc.constantFrom("x", "http://h", "${", "\0", "\ud800")))).map((data) =>
  JSON.stringify(data),
);

it("gives a configuration or an error with a line in the file, whatever the input", () => {
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(fc.oneof(damaged, damaged, misshapen, fc.string({ unit: "binary" })), file, (text, name) => {
      try {
        outcomes.add(typeof read(text, name).limits.cpuMs);
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        outcomes.add(error.name);
        expect(error.file).toBe(name);
        expect(error.line).toBeGreaterThanOrEqual(1);
        expect(error.line).toBeLessThanOrEqual(text.split("\n").length);
      }
    }),
    { seed: SEED, numRuns: 2000 },
  );
  expect([...outcomes].sort()).toEqual(["ConfigError", "number"]);
});

it("refuses aliases that multiply", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);

  expect(() =>
    read(
      ["x-0: &a0 [1]", ...levels, "mcpServers: { a: { command: x, args: *a30 } }"].join("\n"),
      "/c/r.yaml",
    ),
  ).toThrow(ConfigError);
});

it("reads back what it has written into a file, and keeps the rest", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab ~:#,'\"\\{}[]-01é\n", "true", "null") });
  const start = fc.constantFrom(
    ["/c/r.yaml", "# note\nmcpServers:\n  old: { command: x }\n"],
    ["/c/r.yaml", "# note\nmcpServers: { old: { command: x } }"],
    ["/c/r.json", '// note\n{"mcpServers": {"old": {"command": "x"},},}'],
    ["/c/r.json", '{\n\t// note\n\t"mcpServers": {\n\t\t"old": {}, // last\n\t}\n}'],
  );
  fc.assert(
    fc.property(start, text, fc.array(text), fc.boolean(), ([name, before], key, args, removesFirst) => {
      const [add, remove] = [
        { path: ["mcpServers", key], value: { args } as Json },
        { path: ["mcpServers", "old"] },
      ];
      const after = editConfigText(before, name, removesFirst ? [remove, add] : [add, remove]);

      expect(parseDocumentText(after, name).data).toEqual({ mcpServers: { [key]: { args } } });
      expect(after).toContain("note");
    }),
    { seed: SEED, numRuns: process.env.LONG ? 500 : 100 },
  );
});
