// Each input lies beside what the analyzer or the optimizer makes of it. `vitest run -u` writes those files anew.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_LIMITS, fusion, type Program } from "@reprise/contracts";
import { analyze, directoryOf } from "@reprise/services/analyzer";
import fc from "fast-check";
import { expect, test } from "vitest";
import { analysisOf, planOf, SERVERS } from "./support/memory-lab.ts";
import { printAnalysis } from "./support/print-analysis.ts";
import { printPlan } from "./support/print-plan.ts";
import { programOf, statements } from "./support/programs.ts";

function inputsOf(service: string) {
  const folder = join(import.meta.dirname, "fixtures", service);
  return readdirSync(folder)
    .filter((name) => !name.endsWith(".expected.txt"))
    .map((name) => {
      const text = readFileSync(join(folder, name), "utf8");
      const program: Program = name.endsWith(".json")
        ? { kind: "tasks", tasks: JSON.parse(text) }
        : { kind: "code", code: text };
      const analyzed = () =>
        analyze({ program, limits: DEFAULT_LIMITS, directory: directoryOf(SERVERS, []) });
      return { name, analyzed, expected: join(folder, name.replace(/\w+$/, "expected.txt")) };
    });
}

test.each(inputsOf("analyzer"))("the analyzer on $name", async ({ name, analyzed, expected }) => {
  const result = analyzed();
  expect(result.kind).toBe(name.startsWith("error.") ? "refused" : "analyzed");
  const printed =
    result.kind === "analyzed"
      ? printAnalysis(result.analysis)
      : `${JSON.stringify(result.error, null, 2)}\n`;
  await expect(printed).toMatchFileSnapshot(expected);
});

test.each(inputsOf("optimizer"))("the optimizer on $name", async ({ analyzed, expected }) => {
  const { analysis } = analyzed();
  const plans = fusion.options.map((name) => `${name}: ${printPlan(planOf(analysis, { fusion: name }))}`);
  await expect(plans.join("\n")).toMatchFileSnapshot(expected);
});

test("every plan holds each executable node once, in order, within the size limit", () => {
  const options = fc.record({
    fusion: fc.constantFrom(...fusion.options),
    maxFusionSize: fc.integer({ min: 1, max: 10 }),
  });
  const property = fc.property(statements.map(programOf), options, (code, chosen) => {
    const { logical, physical } = planOf(analysisOf(code), chosen);
    const executable = logical.nodes.filter((node) => node.executable).map(({ id }) => id);
    expect(physical.tasks.flatMap(({ fusedFrom }) => fusedFrom).sort()).toEqual(executable.sort());
    expect(physical.layers.flat()).toEqual(physical.tasks.map(({ id }) => id));
    const layerOf = (task: string) => physical.layers.findIndex((layer) => layer.includes(task));
    for (const edge of logical.edges) {
      const [from, to] = [physical.taskOf[edge.from], physical.taskOf[edge.to]];
      if (from !== to) expect(layerOf(from)).toBeLessThan(layerOf(to));
    }
    for (const { fusedFrom, logicalTools } of physical.tasks.filter(({ fusionPattern }) => fusionPattern)) {
      expect(fusedFrom.length).toBeLessThanOrEqual(chosen.maxFusionSize);
      expect(logicalTools.filter((tool) => tool.startsWith("lab:"))).toEqual([]);
    }
  });
  fc.assert(property, { numRuns: 200, seed: 1 });
});
