import { listedTask } from "@reprise/contracts";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { askAmong, execute, needs, phrases } from "../fixtures/drafts.ts";
import { tool } from "../fixtures/samples.ts";
import { toolText } from "../text/tool-text.ts";
import { trainClassifiers } from "../training/training-job.ts";
import { PRIOR_CLASSIFIERS } from "./classifiers.ts";
import { clausesOf } from "../text/clauses.ts";
import { claimId, renderWorkflow } from "./draft.ts";
import { fitWeights, probability, yesOrNo } from "./choice-model.ts";

const TOOLS = [
  tool("crm:find_customer", "Find a customer by name", {
    inputSchema: needs({ name: { type: "string", description: "Family name" } }),
    outputSchema: needs({ customerId: { type: "integer" } }),
  }),
  tool("crm:list_invoices", "List the invoices of one account", {
    inputSchema: needs({ customer_id: { type: "integer" }, status: { enum: ["paid", "overdue"] } }),
  }),
  tool("sky:forecast", "Get the weather forecast"),
  tool("news:headlines", "Read today's news headlines"),
  tool("my files:list-folder", "List the files in a folder"),
  tool("my files:parse_json", "Parse a JSON file"),
  tool("my files:parse_xml", "Parse an XML file"),
].map((each) => ({ ...each, text: toolText(each) }));
const [LIST, JSON_TOOL, XML] = TOOLS.slice(-3).map(({ id }) => id);

const ask = (intent, options) => askAmong(TOOLS, intent, options);
const toolsOf = ({ tasks }) => tasks.map((task) => task.tool);

describe("with no history", () => {
  const intent = "Find the customer Diaz, then list their overdue invoices";

  it("wires tasks by their schemas, takes a named choice, and marks what it cannot know", () => {
    const { tasks, missing, rationale } = ask(intent);
    expect(tasks).toEqual([
      { id: "findCustomer", tool: "crm:find_customer", args: {}, dependsOn: [] },
      {
        id: "listInvoices",
        tool: "crm:list_invoices",
        args: { customer_id: { $ref: "findCustomer.customerId" }, status: "overdue" },
        dependsOn: ["findCustomer"],
      },
    ]);
    expect(missing).toEqual([
      { task: "findCustomer", argument: "name", type: "string", description: "Family name" },
    ]);
    expect(rationale).toContain("crm:list_invoices waits for crm:find_customer, as their schemas fit.");
  });

  it("writes a program that makes the same calls", async () => {
    const answer = (id, input) => (id === "crm:find_customer" ? { customerId: input.name.length } : input);
    const result = await execute(ask(intent).code, { findCustomer: { name: "Diaz" } }, answer);
    expect(result.listInvoices).toEqual({ customer_id: 4, status: "overdue" });
  });

  it("runs unrelated tools together", () => {
    const { tasks, code } = ask("Get the weather forecast and read the news headlines");
    expect(tasks.map(({ dependsOn }) => dependsOn)).toEqual([[], []]);
    expect(code).toContain("const [forecast, headlines] = await Promise.all([");
  });

  it("gives one task for a simple wish, and no unlikely alternative", () => {
    const answer = ask("parse this JSON file");
    expect(toolsOf(answer)).toEqual([JSON_TOOL]);
    expect(answer.alternatives.map(toolsOf)).not.toContainEqual([XML]);
  });

  it("suggests nothing for an unrelated intent", () => {
    expect(ask("compose a sonnet")).toMatchObject({ tasks: [], code: "", confidence: 0, alternatives: [] });
  });

  it("puts a matching capability first, and leaves its parameters to the caller", () => {
    const parameters = [{ name: "name", type: "string", default: "Okafor" }];
    const answer = ask(intent, {
      capabilities: [
        { name: "dues", intent, tools: ["crm:find_customer", "crm:list_invoices"], parameters, score: 0.9 },
      ],
    });
    expect(answer).toMatchObject({ capability: "dues", tasks: [{ id: "dues", tool: "cap:dues" }] });
    expect(answer.tasks[0].args).toEqual({ name: { $ref: "FILL IN" } });
    expect(answer.missing).toMatchObject([{ argument: "name", description: 'Defaults to "Okafor".' }]);
    expect(toolsOf(answer.alternatives[0])).toEqual(["crm:find_customer", "crm:list_invoices"]);
  });
});

describe("with history", () => {
  const intent = "load the exports";
  const loading = (...parsers) => ({
    intent,
    tools: [LIST, ...parsers],
    links: parsers.map((to) => [LIST, to]),
  });

  it("takes tools, dependencies and arguments from past runs", () => {
    const nearRuns = ["a.json", "b.json", "c.json"].map((path) => ({
      intent,
      calls: [
        { tool: LIST, result: { newest: path } },
        { tool: JSON_TOOL, args: { path } },
      ],
    }));
    expect(ask(intent, { history: [loading(JSON_TOOL)], nearRuns }).tasks).toMatchObject([
      { id: "listFolder" },
      { tool: JSON_TOOL, dependsOn: ["listFolder"], args: { path: { $ref: "listFolder.newest" } } },
    ]);
  });

  it("follows a change of habit after a few runs, however long the old one lasted", () => {
    const old = Array(200).fill(loading(JSON_TOOL));
    expect(toolsOf(ask(intent, { history: old }))).toEqual([LIST, JSON_TOOL]);
    const history = [...old, ...Array(3).fill(loading(JSON_TOOL, XML))];
    expect(toolsOf(ask(intent, { history }))).toEqual([LIST, JSON_TOOL, XML]);
  });

  it("puts a capability second once the work has outgrown it", () => {
    const capabilities = [{ name: "load", intent, tools: [LIST, JSON_TOOL], parameters: [], score: 1 }];
    const old = Array(5).fill(loading(JSON_TOOL));
    expect(ask(intent, { capabilities, history: [...old, loading(JSON_TOOL, XML)] }).capability).toBe("load");
    const answer = ask(intent, {
      capabilities,
      history: [...old, ...Array(3).fill(loading(JSON_TOOL, XML))],
    });
    expect(toolsOf(answer)).toEqual([LIST, JSON_TOOL, XML]);
    expect(answer.alternatives[0].capability).toBe("load");
  });

  it("re-plans from what the finished calls found, without repeating them or their ids", () => {
    const finished = [
      { task: "ls", tool: LIST, result: ["a.json", "b.xml"] },
      { task: "parseXml", tool: JSON_TOOL, result: {} },
    ];
    const { tasks } = ask("deal with the rest", { finished, history: [loading(JSON_TOOL, XML)] });
    expect(tasks).toMatchObject([{ id: "parseXml2", tool: XML, dependsOn: ["ls"] }]);
  });

  it("fits its classifiers to how a tenant works", () => {
    // Here whatever is named second has always waited for what is named first.
    const names = {
      "sky:forecast": "weather forecast",
      "news:headlines": "news headlines",
      [LIST]: "list folder",
    };
    const work = (first, second) => {
      const text = `${names[first]} and ${names[second]}`;
      return {
        intent: text,
        clauses: phrases(text),
        tools: [first, second],
        links: [[first, second]],
        operations: [],
      };
    };
    const history = Array.from({ length: 40 }, (_, at) =>
      at % 2 ? work("sky:forecast", LIST) : work(LIST, "sky:forecast"),
    );
    const dependencies = (classifiers) =>
      ask("news headlines and parse XML", { history, classifiers }).tasks.at(-1).dependsOn;
    expect(dependencies(PRIOR_CLASSIFIERS)).toEqual([]);
    expect(dependencies(trainClassifiers({ tools: TOOLS, history }))).toEqual(["headlines"]);
  });
});

it("splits an intent into its steps", () => {
  expect(clausesOf("Find salt and pepper, then order it. Finally, email the receipt")).toEqual([
    "Find salt, pepper",
    "order it",
    "email the receipt",
  ]);
});

it("fits a logistic regression to the observed rate", () => {
  const rows = Array.from({ length: 1000 }, (_, at) => yesOrNo({ bias: 1 }, at % 5 === 0));
  expect(probability(fitWeights({ bias: 3 }, rows), { bias: 1 })).toBeCloseTo(0.2, 1);
});

it("writes a valid task list and program whatever tools and arguments are called", async () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("class", "__proto__", "args", "*/\n\u2028x", "9"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(text, text, text), { minLength: 1, maxLength: 3 }), async (specs) => {
      const taken = new Set();
      const drafts = specs.map(([name, argument, description]) => ({
        id: claimId(`s:${name}`, taken),
        tool: `s:${name}`,
        dependsOn: [],
        args: new Map([[argument, { kind: "missing", type: description, description }]]),
      }));
      const { tasks, missing, code } = renderWorkflow(drafts);
      for (const task of tasks) listedTask.parse(task);
      const args = Object.fromEntries(missing.map(({ task, argument }) => [task, { [argument]: 1 }]));
      const result = await execute(code, args, (id, input) => [id, Object.entries(input)]);
      expect(Object.values(result)).toEqual(specs.map(([name, argument]) => [`s:${name}`, [[argument, 1]]]));
    }),
    { seed: 1, numRuns: 200 },
  );
});
