import { Lab, structured, until } from "@reprise/testing";
import { expect, it } from "vitest";
import { CORE_SERVICES, startSystem, WAIT } from "../../support/system.ts";

const INTENT = "load the exports in a folder";

const tool = (name, description, argument) => ({
  name,
  description,
  annotations: { readOnlyHint: true },
  inputSchema: { type: "object", properties: { [argument]: { type: "string" } }, required: [argument] },
});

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
      name === "list_folder" ? { files: ["people.json", "orders.xml"] } : { parsed: args.path },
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

it("adds the XML tool when a listing turns up XML, and soon suggests it at once", async () => {
  await using lab = await new Files().listen();
  const services = [...CORE_SERVICES, "learner"];
  await using system = await startSystem({ lab, services, config: configFor(lab) });
  const { client } = system;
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

it("leaves a run as it was when the learner is away", async () => {
  await using system = await startSystem();
  const run = await system.run(`return ask.agent({ question: "Go on?" })`);
  const replan = system.client.command(run.id, { type: "replan", requirement: "also send a mail" }, WAIT);
  await expect(replan).rejects.toThrow("The learner is away");
  expect(await system.client.run(run.id)).toMatchObject({ status: "waiting", pending: run.pending });
});
