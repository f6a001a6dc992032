import { bodyLines, reviewOf } from "@reprise/review";
import { Lab, structured, until } from "@reprise/testing";
import { describe, expect, it } from "vitest";
import { shared, sharedSystem } from "../../support/shared.ts";
import { CORE_SERVICES, startSystem, WAIT } from "../../support/system.ts";

const INTENT = "load the exports in a folder";

const tool = (name, description, argument) => ({
  name,
  description,
  annotations: { readOnlyHint: true },
  inputSchema: { type: "object", properties: { [argument]: { type: "string" } }, required: [argument] },
});

const FOLDERS = {
  exports: ["people.json", "orders.xml"],
  xml: ["people.xml", "orders.xml"],
  text: "[DIR] old\n[FILE] people.xml   12 B\n\nTotal: 1 files",
  tree: JSON.stringify([{ name: "old", children: [{ name: "people.csv" }] }], null, 2),
  scans: ["a.pdf", "b.pdf"],
  tidy: ["people.json", "logo.png", "notes.txt", "pom.xml", ".hidden.yml", "https://example.com/feed.xml"],
  prose: "The export is made nightly.\nIt was once in\norders.xml\nbut it has moved.\nAsk the team.\nThanks.",
  empty: [],
  docs: ["README.md", "a.png", "b.pdf"],
  spaced: "[FILE] Jan 2027.xml",
  people: [{ id: 1, home: { city: "Oslo" } }, { id: 2 }],
  many: ["a.xml", ...Array.from({ length: 21 }, (_none, index) => `${index}.json`)],
};

class Files extends Lab {
  constructor() {
    super([
      tool("list_folder", "List the entries of a folder", "folder"),
      tool("parse_json", "Parse a JSON document", "path"),
      tool("parse_xml", "Parse an XML document", "path"),
      tool("parse_csv", "Parse a CSV document", "path"),
      tool("weather", "Get the forecast for a city", "city"),
    ]);
  }

  async call(name, args) {
    await super.call(name, args);
    return structured(
      name === "list_folder" ? { files: FOLDERS[args.folder] ?? FOLDERS.exports } : { parsed: args.path },
    );
  }
}

const TASKS = [
  { id: "ls", tool: "lab:list_folder", args: { folder: "exports" } },
  { id: "json", tool: "lab:parse_json", args: { path: { $ref: "ls.files.0" } } },
  { id: "check", code: `return ask.agent({ question: "Is that all?" })`, dependsOn: ["json"] },
];

const configFor = ({ url }) => ({
  mcpServers: { lab: { url } },
  permissions: { lab: { approvalMode: "auto" } },
});

const lab = shared(await new Files().listen());
const system = await sharedSystem({ lab, services: [...CORE_SERVICES, "learner"], config: configFor(lab) });
const { client } = system;
const GUIDED = { options: { mode: "guided" } };

it("adds the XML tool when a listing turns up XML, and soon suggests it at once", async () => {
  const start = () => client.submit({ tasks: TASKS, intent: INTENT }, WAIT);
  const finish = (run) => system.decide(run, { action: "answer", value: "yes" });
  const suggest = () => client.request("POST", "/v1/suggest", { body: { intent: INTENT } });
  const untilSuggested = (...tools) =>
    until(async () => {
      const suggestion = await suggest();
      // By now the work may have been promoted, and then its capability comes first.
      const { capabilities } = await client.request("GET", "/v1/capabilities");
      const stored = capabilities.find(({ name }) => name === suggestion.capability);
      const given = stored?.tools ?? suggestion.tasks.map((task) => task.tool);
      return given.toSorted().join() === tools.join() && suggestion;
    });

  for (let count = 0; count < 4; count += 1) await finish(await start());
  await untilSuggested("lab:list_folder", "lab:parse_json");

  for (let count = 0; count < 3; count += 1) {
    lab.reset();
    const run = await start();
    // The requirement does not say XML. The listing does.
    const replan = { type: "replan", requirement: "parse the other documents too" };
    const { proposal } = await client.command(run.id, replan, WAIT);
    expect(proposal.tasks.map((task) => task.tool)).toEqual(["lab:parse_xml"]);
    expect((await client.planVersions(run.id)).plans).toHaveLength(1);
    if (count === 0)
      expect(proposal.missing).toEqual([{ task: "parseXml", argument: "path", type: "string" }]);

    const tasks = proposal.tasks.map((task) => ({ ...task, args: { path: { $ref: "ls.files.1" } } }));
    await client.command(run.id, { ...replan, tasks }, WAIT);
    expect((await finish(run)).result).toMatchObject({
      json: { parsed: "people.json" },
      parseXml: { parsed: "orders.xml" },
    });
    expect(lab.calls.map((call) => call.tool)).toEqual(["list_folder", "parse_json", "parse_xml"]);
    expect((await client.planVersions(run.id)).plans).toHaveLength(2);
    expect((await client.events(run.id)).events).toContainEqual(expect.objectContaining({ proposal }));
  }

  const first = await untilSuggested("lab:list_folder", "lab:parse_json", "lab:parse_xml");
  const { tasks, code, missing } = [first, ...first.alternatives].find(({ capability }) => !capability);
  const filled = (task) =>
    missing.filter((gap) => gap.task === task.id).map(({ argument }) => [argument, "given"]);
  const asList = await client.submit(
    {
      tasks: tasks.map((task) => ({
        ...task,
        args: { ...task.args, ...Object.fromEntries(filled(task)) },
      })),
    },
    WAIT,
  );
  const args = Object.fromEntries(tasks.map((task) => [task.id, Object.fromEntries(filled(task))]));
  expect(asList.result.parseXml).toEqual({ parsed: "orders.xml" });
  expect((await system.run(code, { args })).result).toEqual(asList.result);
});

describe("a guided run", () => {
  const submit = (source, rest = GUIDED) =>
    client.submit({ ...(Array.isArray(source) ? { tasks: source } : { code: source }), ...rest }, WAIT);
  const ls = (folder) => ({ ...TASKS[0], args: { folder } });
  const listing = (folder) => `const found = await mcp.lab.list_folder({ folder: "${folder}" });\n`;
  const filtering = (folder) =>
    `${listing(folder)}return [found.files].flat().filter((name) => name.endsWith(".json"));`;
  const eachFile = (body) => `${listing("xml")}for (const path of found.files) ${body}`;
  const eachPerson = (body) => `${listing("people")}for (const one of found.files) { ${body} }`;
  const READ = "await mcp.lab.weather({ city: path });";
  const readOf = (folder) => ({
    id: "one",
    tool: "lab:weather",
    args: { city: `${folder}/orders.json` },
    dependsOn: ["ls"],
  });

  it.each([
    [filtering("exports"), "lists XML files (orders.xml), but the plan handles only JSON."],
    [filtering("text"), "XML files (people.xml)"],
    [filtering("tree"), "CSV files (people.csv)"],
    [filtering("scans"), "PDF files (a.pdf, b.pdf)"],
    [eachFile("await mcp.lab.parse_csv({ path });"), "only CSV"],
    [eachFile("JSON.parse((await mcp.lab.weather({ city: path })).parsed);"), "only JSON"],
    [[ls("xml"), readOf("xml")], 'task "ls" lists XML'],
    [
      [ls("xml"), { id: "c", code: "return deps.ls.files.filter((name) => /\\.csv$/.test(name))" }],
      "only CSV",
    ],
    [
      [ls("empty"), TASKS[1]],
      'Task "json" reads files.0 from the result of task "ls", but files is a list of 0.',
    ],
    [[ls("xml"), { id: "c", code: "return deps.ls.entries.length" }], "reads entries.length"],
    [`${listing("xml")}return mcp.lab.weather({ city: found.owner });`, "Line 2 reads owner"],
    [`${listing("xml")}for (const city of found) await mcp.lab.weather({ city });`, "goes through the items"],
    [`${listing("people")}return found.files.reduce((sum, one) => sum + one.age, 0);`, "files.*.age"],
    [filtering("docs"), "lists PDF and PNG files"],
    [filtering("spaced"), "(Jan 2027.xml)"],
    [`// No XML yet.\nconst END = ".json";\n${eachFile(`if (path.endsWith(END)) ${READ}`)}`, "only JSON"],
    [eachFile(`if (path.split(".").pop() === "csv") ${READ}`), "only CSV"],
    [eachFile(`{ if (!path.endsWith(".json") || !path) continue; ${READ} }`), "only JSON"],
    [eachPerson("await mcp.lab.weather({ city: one.town });"), "reads files.*.town"],
    [
      eachPerson("await mcp.lab.weather({ city: one.home.city });"),
      "files.1 is an object with the fields: id.",
    ],
    [
      `${listing("people")}await Promise.all(found.files.map(({ city }) => mcp.lab.weather({ city })));`,
      "files.*.city",
    ],
    [
      [ls("people"), { id: "c", code: "return deps.ls.files.map((one) => one.town.trim())" }],
      "files.*.town from",
    ],
  ])("is warned at its first checkpoint: %j", async (source, warning) => {
    const { proposal, pending } = await submit(source);
    expect(proposal.trigger.message).toContain(warning);
    expect(pending).toMatchObject([{ layer: { index: 1 }, reason: proposal.trigger.message }]);
  });

  it("names at a checkpoint the tools that approving lets it call", async () => {
    const { id, pending } = await submit(eachFile("await mcp.lab.weather({ city: path });"));
    const [decision] = pending;
    expect(decision.layer.tools).toEqual(["lab:weather"]);
    expect(bodyLines(reviewOf({ run: id, decision }), {})).toContain("Next: t2, calling lab:weather");
  });

  it.each([
    [filtering("tidy")],
    [filtering("prose")],
    [filtering("docs").replace(".json", ".md")],
    [`const END = ".json";\n${eachFile("await mcp.lab.weather({ city: path + END });")}`],
    [filtering("empty")],
    [
      eachFile(
        'await (path.endsWith(".json") ? mcp.lab.parse_json({ path }) : mcp.lab.parse_xml({ path }));',
      ),
    ],
    [eachFile('await mcp.lab.weather({ city: path + ".json" });')],
    [
      `${listing("tree")}for (const { name } of JSON.parse(found.files)) await mcp.lab.weather({ city: name });`,
    ],
    [`${listing("xml")}return mcp.lab.weather({ city: found.owner ?? "Oslo" });`],
    [[ls("exports"), readOf("exports")]],
    [[ls("empty"), { ...TASKS[1], when: "deps.ls.files.length > 0" }]],
    [[ls("xml"), { id: "c", code: "return deps.ls.entries ?? []" }]],
    [eachFile(`if (!path.endsWith(".json")) ${READ}`)],
    [eachFile(`if (path.endsWith(".json")) await mcp.lab.parse_json({ path }); else ${READ}`)],
    [eachFile('await mcp.lab.weather({ city: path.replace(/\\.\\w+$/, ".json") });')],
    [eachPerson('await mcp.lab.weather({ city: "Oslo", home: one.home });')],
    [eachPerson("if (!one.home) continue; await mcp.lab.weather({ city: one.home.city });")],
    [eachPerson('one.town = "Oslo"; await mcp.lab.weather({ city: one.town });')],
  ])("is left alone: %j", async (source) => {
    const { proposal, pending } = await submit(source);
    expect([proposal, pending.map(({ kind }) => kind)]).toEqual([undefined, ["checkpoint"]]);
  });

  it("is told at its end of a listing that shared the last layer with its many readers", async () => {
    let run = await submit(`for (const folder of ["many"])
      for (const path of (await mcp.lab.list_folder({ folder })).files) if (path.endsWith(".json")) ${READ}`);
    while (run.status === "waiting") run = await system.decide(run, { action: "approve" });
    expect([run.status, run.proposal.trigger.message]).toEqual([
      "completed",
      expect.stringContaining("(a.xml)"),
    ]);
    expect(await client.replay(run.id)).toMatchObject({ matches: true });
  });

  it("applies only what is accepted, and keeps its searches in order", async () => {
    lab.reset();
    const discover = (intent) => client.request("POST", "/v1/discover", { body: { intent, limit: 1 } });
    await discover("the entries of a folder");
    const run = await submit(TASKS.slice(0, 2), {
      intent: "list a folder and parse each document",
      options: { mode: "guided", tools: "discovered" },
    });
    expect(run).toMatchObject({ planVersion: 1, proposal: { trigger: { kind: "files" } } });
    expect(run.proposal.tools[0]).toBe("lab:parse_xml");
    const tasks = [{ id: "xml", tool: "lab:parse_xml", args: { path: { $ref: "ls.files.1" } } }];
    await discover("parse an XML document");
    const revised = await system.steer(run, { type: "replan", requirement: "XML too", tasks });
    expect(revised.pending[0].layer.tasks).toHaveLength(2);
    expect(revised.pending[0].reason).toBeUndefined();

    const change = { type: "update_state", context: { also: "parse a CSV document" } };
    const changed = await system.steer(run, change);
    expect(changed.pending[0].reason).toMatch(/^The run's context changed/);
    await system.steer(run, change);
    expect(lab.calls).toHaveLength(1);

    const ended = await system.decide(changed, { action: "approve" });
    expect([Object.keys(ended.result), ended.proposal]).toEqual([["ls", "json", "xml"], undefined]);
    expect((await client.searches(run.id)).searches).toMatchObject([
      { trigger: { kind: "discover" }, tools: ["lab:list_folder"] },
      { trigger: { kind: "scope" }, query: run.intent },
      { trigger: { kind: "files" }, query: "Read or parse XML files", added: ["xml"] },
      { trigger: { kind: "discover" }, query: "parse an XML document" },
      { trigger: { kind: "context" }, tools: expect.arrayContaining(["lab:parse_csv"]) },
    ]);
  });

  it("is the only kind that gets a proposal unasked", async () => {
    const run = await submit(TASKS, {});
    await system.steer(run, { type: "update_state", context: { also: "the forecast" } });
    expect((await client.searches(run.id)).searches.filter(({ proposal }) => proposal)).toEqual([]);
  });
});

it("leaves a run as it was when the learner is away", async () => {
  await using alone = await startSystem();
  const run = await alone.run(`return ask.agent({ question: "Go on?" })`);
  const replan = alone.client.command(run.id, { type: "replan", requirement: "also send a mail" }, WAIT);
  await expect(replan).rejects.toThrow("The learner is away");
  expect(await alone.client.run(run.id)).toMatchObject({ status: "waiting", pending: run.pending });

  const code = `const { value } = await mcp.lab.echo({ value: {} });\nawait mcp.lab.set({ key: "k", value: [value.id] });`;
  const guided = await alone.run(code, GUIDED);
  expect(guided.proposal).toMatchObject({ trigger: { kind: "field" }, tools: [], tasks: [] });
  expect((await alone.decide(guided, { action: "approve" })).status).toBe("completed");
});
