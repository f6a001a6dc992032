// The commands that hand out sign-in links.
import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import { CliRun } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";

const CONFIG = { learning: { embeddings: "off" } };
const SERVE = ["serve", "--port", "0", "--only", "gateway"];

/** The role of the session that the link in this text begins, or else the refusal's code. */
async function follow(text: string): Promise<string> {
  const [, origin, code = ""] = /(http:\S+)\/ui\/#code=([\w.-]+)/.exec(text) ?? [];
  const response = await fetch(`${origin}/v1/session/link`, {
    method: "POST",
    headers: { "reprise-code": code },
  });
  const reply = await response.json();
  return reply.who?.role ?? reply.code;
}

test("on a terminal, serve prints a link that works once", async () => {
  await using project = new Project(CONFIG);
  await using server = new CliRun(project, SERVE, { terminal: true });
  await until(() => server.stdout.includes("Ctrl-C"));
  expect([await follow(server.stdout), await follow(server.stdout)]).toEqual(["operator", "unauthenticated"]);
});

test("to a log, serve prints no code, and the command gives one with its key's role", async () => {
  await using project = new Project(CONFIG);
  const server = project.start(SERVE);
  await until(() => server.stdout.includes("Ctrl-C"));
  const reprise = (args: string[], env = {}) => new CliRun(project, args, { env }).ended;
  const key = (await reprise(["keys", "create"])).stdout.trim();
  const link = (await reprise(["dashboard"], { REPRISE_KEY: key })).stdout;
  expect(await follow(link)).toBe("agent");

  const { stdout, stderr } = await server.stop();
  expect(stdout).toMatch(/\/ui\/ \(.* dashboard gives a link/);
  for (const secret of ["#code", link.trim().slice(-32)]) expect(stdout + stderr).not.toContain(secret);
});

test("the command stays attached to a background owner until Ctrl-C", async () => {
  await using project = new Project(CONFIG);
  const command = new CliRun(project, ["dashboard"], { terminal: true });
  await command.see("Keeping Reprise up");
  expect(await follow(command.stdout)).toBe("operator");
  command.signal("SIGINT");
  expect((await command.ended).code).toBe(0);
});

test("the sign-in page's command finds its Reprise from any folder, and starts no other", async () => {
  await using project = new Project(CONFIG);
  await using server = new CliRun(project, [...SERVE, "--data", "own"], { terminal: true });
  await until(() => server.stdout.includes("Ctrl-C"));
  const [, origin = ""] = /(http:\S+)\/ui\//.exec(server.stdout) ?? [];
  await using elsewhere = new Project(CONFIG);
  const env = { XDG_STATE_HOME: project.env.XDG_STATE_HOME };
  const dashboard = () => new CliRun(elsewhere, ["dashboard", origin], { env }).ended;

  const { stdout } = await dashboard();
  expect([stdout.startsWith(origin), await follow(stdout)]).toEqual([true, "operator"]);
  server.signal("SIGINT");
  await server.ended;
  expect((await dashboard()).stderr).toContain("No Reprise of yours");
});
