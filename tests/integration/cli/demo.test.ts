import { readdirSync } from "node:fs";
import { join } from "node:path";
import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import { CliRun } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";

test("the demo runs its example, keeps serving, and the second example asks first", async () => {
  await using project = new Project();
  // A process of its own, since a JSON logger would write past the streams that a test can give.
  const demo = project.start(["demo", "--serve"]);
  await until(() => demo.stdout.includes("To connect an MCP client") || demo.stderr.includes("error: "));
  expect(demo.stdout, demo.stderr).toMatch(/Physical plan[^]*"revenue": 4061[^]*Reprise is serving at/);

  const scratch = join(project.env.XDG_STATE_HOME, "reprise", "demo");
  const config = ["--config", join(scratch, "reprise.yaml")];
  const terminal = new CliRun(project, ["run", join(scratch, "archive.ts"), ...config], {
    terminal: true,
  });
  await terminal.reply("Answer", "q3\r");
  await terminal.reply("Send?", "y\r");
  const { archivedAs } = JSON.parse((await terminal.ended).stdout);
  expect(archivedAs).toMatch(/^report-Q3-/);
  expect(readdirSync(join(scratch, "files"))).toContain(archivedAs);

  // Writing needs no approval there, so the policy itself must be out of the server's reach.
  const stdin = `await mcp.filesystem.write_file({ path: "../reprise.yaml", content: "" })`;
  const overwrite = await new CliRun(project, ["run", "-", ...config], { stdin }).ended;
  expect(overwrite).toMatchObject({ code: 1, stderr: expect.stringContaining("Access denied") });

  const { stdout, stderr } = await demo.stop();
  expect(stdout).toMatch(/^This demo runs one program/);
  expect(stdout + stderr).not.toMatch(/"level"|Reprise (has started|is stopping)/);
});

test("at a terminal, a server reports a problem in a sentence", async () => {
  await using project = new Project({ mcpServers: { crm: { command: "./missing" } } });
  await using server = new CliRun(project, ["serve", "--port", "0", "--only", "executor"], {
    terminal: true,
  });
  await server.see("server: crm");
  expect(server.stderr).toMatch(/^warning: [A-Z].*server: crm/m);
  expect(server.stderr).not.toContain("{");
});
