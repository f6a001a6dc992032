// Analysis plus optimisation: the time for a program of 30 lines, and how it grows with a program's length.
import { DEFAULT_LIMITS } from "@reprise/contracts";
import { analyze, directoryOf } from "@reprise/services/analyzer";
import { optimize } from "@reprise/services/optimizer";
import { SERVERS } from "../tests/integration/compiler/support/memory-lab.ts";

const directory = directoryOf(SERVERS, []);

/** Each gives statement number `i` of a program of its kind. */
const WORKLOADS: Readonly<Record<string, (i: number) => string>> = {
  mixed(i) {
    const at = i - (i % 10);
    return [
      `const users${at} = (await mcp.lab.users({ page: ${at} })) as User[];`,
      `const limit${at} = await mcp.lab.get({ key: \`limit-\${args.team}\` });`,
      `const active${at} = users${at}.filter((u: User) => u.active && u.age > limit${at}.value);`,
      `const mean${at} = active${at}.reduce((sum, u) => sum + u.age, 0) / active${at}.length;`,
      `const names${at} = active${at}.map((u) => u.name.trim()).join(", ");`,
      `const details${at} = [];`,
      `for (const { id } of active${at}) details${at}.push(await mcp.lab.user({ id }));`,
      `if (mean${at} > 40) console.log(names${at});`,
      `const report${at} = JSON.stringify({ mean: mean${at}, details: details${at} });`,
      `await mcp.lab.set({ key: "report", value: report${at} });`,
    ][i % 10]!;
  },
  "independent reads": (i) => `const r${i} = await mcp.lab.echo({ value: ${i} });`,
  "one chain": (i) => `const v${i} = ${i === 0 ? "args.text" : `v${i - 1}`}.trim();`,
  "one fork": (i) => (i === 0 ? "const xs = args.text.split();" : `const v${i} = xs.at(${i});`),
  "one mutated array": (i) =>
    i === 0 ? "const out = [];" : `out.push(await mcp.lab.echo({ value: ${i} }));`,
};

function medianMs(statement: (i: number) => string, statements: number, runs: number): number {
  const code = Array.from({ length: statements }, (_, i) => statement(i)).join("\n");
  const times = Array.from({ length: runs }, () => {
    const start = performance.now();
    const result = analyze({ program: { kind: "code", code }, limits: DEFAULT_LIMITS, directory });
    if (result.kind === "refused") throw new Error(result.error.message);
    optimize(result.analysis, { fusion: "full", maxFusionSize: 10, parallel: true });
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[runs >> 1]!;
}

medianMs(WORKLOADS.mixed!, 30, 100);
console.log(
  `30 lines of TypeScript, warm: ${medianMs(WORKLOADS.mixed!, 30, 101).toFixed(1)} ms (median of 101)`,
);
for (const [name, statement] of Object.entries(WORKLOADS)) {
  const [short, long] = [medianMs(statement, 500, 5), medianMs(statement, 5_000, 3)];
  const growth = `${(long / short).toFixed(1)} times for 10 times the length`;
  console.log(
    `${name}: 500 statements ${short.toFixed(0)} ms, 5,000 statements ${long.toFixed(0)} ms, ${growth}`,
  );
}
