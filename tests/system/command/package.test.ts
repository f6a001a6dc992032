import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "@reprise/util/package-files";
import { expect, test } from "vitest";
import { Project } from "../../support/product.ts";

const INSTALL_TIMEOUT_MS = 480_000;

test(
  "the tarball gives a `reprise` that runs the example from an empty folder",
  { timeout: INSTALL_TIMEOUT_MS },
  async () => {
    await using project = new Project(undefined, { NODE_OPTIONS: undefined });
    // An enclosing `npm test` names this checkout in its variables, and the install must not land there.
    for (const name of Object.keys(project.env)) {
      if (/^npm_(config_local_prefix|package_|lifecycle_)/.test(name)) delete project.env[name];
    }
    const npm = async (...args: string[]) => {
      const { code, stderr } = await project.spawn("npm", args).ended;
      expect(code, stderr).toBe(0);
    };
    // The suite has built dist/ already, and building again would take it away from other tests.
    await npm("pack", packageRoot, "--ignore-scripts", "--loglevel=error");
    const [tarball] = readdirSync(project.path);
    project.write("package.json", "{}");
    await npm("install", `./${tarball}`, "--prefer-offline", "--no-audit", "--no-fund");

    const demo = await project.spawn(join(project.path, "node_modules", ".bin", "reprise"), ["demo"]).ended;
    expect(demo.code, demo.stderr).toBe(0);
    expect(demo.stdout).toMatch(/Physical plan[^]*"orders": 8,\n {2}"revenue": 4061/);
    expect(
      readFileSync(join(project.env.XDG_STATE_HOME, "reprise", "demo", "files", "report.md"), "utf8"),
    ).toBe("# Sales\n\nRevenue: 4061\n\n## Large orders\n\n- 60 × mug\n- 25 × mug\n- 20 × teapot\n");

    // This hint needs TypeScript's library files. A worker's start may outlast one plan on a busy machine.
    project.write("names.ts", "return (await mcp.std.cap_list()).map((one) => one.title);");
    const plan = () =>
      project.spawn(join(project.path, "node_modules", ".bin", "reprise"), ["plan", "names.ts"]).ended;
    await expect
      .poll(async () => (await plan()).stdout, { timeout: INSTALL_TIMEOUT_MS / 4 })
      .toMatch(/hint +line 1, column 52 .* has no field "title"/);
  },
);
