// The runs of a format's fixture: between them, nearly every kind of journal entry.
import type { GatewayClient } from "@reprise/client";
import type { Answer, Command, RunRequest, RunView } from "@reprise/contracts";
import type { Lab } from "@reprise/testing";
import { WAIT } from "../support/system.ts";

const EVERYDAY = `
  const [users, page] = await Promise.all([mcp.lab.users(), mcp.lab.page({ cursor: 1 })]);
  const first = await mcp.lab.getUser({ id: 1 });
  const third = await mcp.lab.getUser({ id: 3 });
  const missing = await mcp.lab.getUser({ id: 9 }).catch((error: Error) => error.message);
  clearTimeout(setTimeout(() => console.log("never"), 60_000));
  await new Promise((resolve) => setTimeout(resolve, 5));
  console.log("Grüße", { third }, new Date(0).toLocaleDateString());
  await mcp.lab.set({ key: "stamp", value: [Date.now(), Math.random(), crypto.randomUUID()] });
  return { names: users.filter((user) => user.active).map((user) => user.name), page, first, missing };`;

const UNDONE = `
  await mcp.lab.set({ key: "room", value: 12 });
  compensate({ tool: "lab:delete", args: { key: "room" } });
  await mcp.lab.reject({ message: "No seats are left." });`;

const GATED = `await mcp.gated.set({ key: "price", value: 10 }); return "set";`;

/** After its wait it must come by the same token and clock again, and must not repeat its first write. */
const WAITING = `
  const token = [Date.now(), Math.random(), crypto.randomUUID()].join(" ");
  await mcp.lab.set({ key: "before", value: token });
  await mcp.gated.set({ key: "approved", value: token });
  await mcp.lab.set({ key: "after", value: token });
  return token;`;

const TASKS = [
  { id: "user", tool: "lab:get-user", args: { id: 2 } },
  { id: "note", tool: "lab:set", args: { key: "name", value: { $ref: "user.name" } } },
  { id: "welcome", tool: "lab:say", args: { text: "Hello" }, dependsOn: ["user"], when: "deps.user.active" },
  { id: "age", code: "return deps.user.age + 1;", dependsOn: ["user"] },
];

const APPROVE: Answer = { action: "approve" };

/** Gives the runs' ids by name. Only `waiting` and `asking` are left unfinished. */
export async function recordRuns(client: GatewayClient, lab: Lab): Promise<Record<string, string>> {
  const runs: Record<string, string> = {};
  const submit = (request: RunRequest) => client.submit(request, WAIT);
  const decide = ({ id, pending }: RunView, answer: Answer) =>
    client.decide(id, pending[0]?.id ?? "", answer, WAIT);
  const steer = ({ id }: RunView, command: Command) => client.command(id, command, WAIT);
  const keep = (name: string, status: RunView["status"], view: RunView): void => {
    if (view.status !== status)
      throw new Error(`The run "${name}" is not ${status}: ${JSON.stringify(view)}`);
    runs[name] = view.id;
  };

  keep("everyday", "completed", await submit({ code: EVERYDAY, intent: "stamp the active staff" }));
  keep(
    "pure",
    "completed",
    await client.submit({ code: "return 6 * 7;" }, { ...WAIT, idempotencyKey: "once" }),
  );
  keep("cached", "completed", await submit({ code: "return 6 * 7;" }));
  keep("unparsed", "failed", await submit({ code: "return (;" }));
  keep("undone", "failed", await submit({ code: UNDONE }));
  keep("tasks", "completed", await submit({ tasks: TASKS }));

  const gated = await submit({ code: GATED });
  keep("amended", "completed", await decide(gated, { ...APPROVE, args: [{ key: "price", value: 12 }] }));
  const decision = gated.pending[0]?.id ?? "";
  keep("forked", "failed", await client.fork(gated.id, { decision, action: "reject" }, WAIT));
  keep(
    "aborted",
    "aborted",
    await steer(await submit({ code: GATED }), { type: "abort", reason: "Not today." }),
  );
  const deleting = await submit({ code: `return mcp.gated.delete({ key: "price" });` });
  keep("remembered", "completed", await decide(deleting, { ...APPROVE, remember: "always_allow" }));

  const release = lab.hold("append");
  const doubted = await submit({ code: `return mcp.hasty.append({ key: "list", value: 1 });` });
  release();
  keep("doubted", "completed", await decide(doubted, { action: "resolve", value: { length: 1 } }));

  let steered = await submit({ tasks: TASKS, options: { mode: "interactive" } });
  steered = await steer(steered, { type: "skip_task", task: "note" });
  steered = await steer(steered, { type: "modify_args", task: "user", args: { id: 4 } });
  steered = await steer(steered, { type: "inject_task", task: { id: "more", tool: "lab:users" } });
  while (steered.status === "waiting") steered = await decide(steered, APPROVE);
  keep("steered", "completed", steered);

  const question = `return [await ask.human({ question: "Which?", choices: ["tea", "coffee"] }), state.context];`;
  const asked = await submit({ code: question });
  await steer(asked, { type: "update_state", context: { table: 4 } });
  await steer(asked, { type: "inject_task", task: { id: "menu", tool: "lab:say", args: { text: "Cake" } } });
  keep("answered", "completed", await decide(asked, { action: "answer", value: "tea" }));

  const finding = await submit({
    code: `return (await mcp.lab.getUser({ id: 1 })).name;`,
    intent: "name an employee",
  });
  keep("saved", "completed", finding);
  await client.saveCapability({ run: finding.id, name: "employee_name" });
  keep("calling", "completed", await submit({ code: `return capabilities.employee_name({ id: 3 });` }));

  keep("waiting", "waiting", await submit({ code: WAITING }));
  keep("asking", "waiting", await submit({ code: question }));
  return runs;
}
