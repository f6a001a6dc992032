import type { LogicalNode, PlanView } from "@reprise/contracts";
import { expect, test } from "vitest";
import { render } from "../terminal/text.ts";
import { planMermaid } from "./plan-mermaid.ts";
import { planTree } from "./plan-tree.ts";

function node(
  id: string,
  tool: string,
  [line, from, to]: number[],
  rest: Partial<LogicalNode> = {},
): LogicalNode {
  const range = { start: { line, column: from }, end: { line, column: to } };
  return { id, tool, kind: "operation", executable: true, nestingLevel: 0, range, ...rest };
}

const inMap = { executable: false, nestingLevel: 1, parentOperation: "code:map" };
const plan: PlanView = {
  logical: {
    nodes: [
      node("n1", "code:map", [1, 1, 20]),
      node("n2", "code:map", [1, 1, 40]),
      node("n3", "code:add", [1, 12, 18], inMap),
      node("n4", "code:trim", [1, 30, 38], inMap),
      node("n5", 'db:"]<b>', [2, 1, 9], { kind: "tool", effect: "write", verdict: "ask" }),
    ],
    edges: [
      { from: "n1", to: "n2", kind: "data" },
      { from: "n2", to: "n5", kind: "order" },
    ],
  },
  physical: {
    tasks: [
      {
        id: "t1",
        kind: "code",
        dependsOn: [],
        fusedFrom: ["n1", "n2"],
        logicalTools: ["code:map", "code:map"],
        fusionPattern: "sequential",
      },
      {
        id: "end",
        kind: "call",
        dependsOn: ["t1"],
        fusedFrom: ["n5"],
        logicalTools: ['db:"]<b>'],
        keptInOrder: "it writes",
      },
    ],
    layers: [["t1"], ["end"]],
  },
  fusionRate: 1 / 3,
};

test("the tree puts each operation under the callback that holds it", () => {
  expect(planTree(plan).map((line) => render(line, false))).toEqual([
    "Logical DAG  5 operations",
    "├─ n1 code:map  line 1",
    "│  └─ n3 code:add  line 1",
    "├─ n2 code:map  line 1  uses n1",
    "│  └─ n4 code:trim  line 1",
    '└─ n5 db:"]<b>  line 2  write  after n2  needs approval',
    "",
    "Physical plan  2 tasks in 2 layers, fusion rate 33%",
    "├─ layer 0",
    "│  └─ t1 code:map → code:map  fused",
    "└─ layer 1",
    '   └─ end db:"]<b>  after t1',
    "      kept in order: it writes",
    "",
    "Will need approval",
    '  db:"]<b>  line 2',
  ]);
});

test("Mermaid gets names as text, and identifiers of its own", () => {
  const lines = planMermaid(plan).map((line) => line.trim());
  expect(lines).toContain(
    't1["end<br/>db:#34;#93;#60;b#62;<br/>needs approval<br/>kept in order: it writes"]:::ask',
  );
  expect(lines).toEqual(
    expect.arrayContaining(["n0 --> n1", "n1 -. order .-> n4", "n1 -.- n3", "t0 --> t1"]),
  );
});
