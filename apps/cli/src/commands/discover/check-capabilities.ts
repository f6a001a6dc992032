import { type CapabilityView, type CheckReport, problemOfCheck } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { EXIT } from "../../core/exit.ts";
import { bold, green, type Line, red, yellow } from "../../terminal/text.ts";

const OUTCOMES = {
  passed: green("passed"),
  broken: red("broken"),
  inconclusive: yellow("could not be checked"),
};

function describeReport({ name, status, check }: CheckReport): Line {
  const problem = check.outcome === "passed" ? "" : ` ${problemOfCheck(check)}`;
  const remains = check.outcome !== "broken" && status !== "active" ? ` It is still ${status}.` : "";
  return [bold(name), ": ", OUTCOMES[check.outcome], `.${problem}${remains}`];
}

async function check(cli: Cli, name: string | undefined, { strict }: { strict?: boolean }): Promise<void> {
  const client = await cli.connectWhenReady();
  const enabled = async (): Promise<string[]> => {
    const listing = await client.request<{ capabilities: CapabilityView[] }>("GET", "/v1/capabilities");
    return listing.capabilities.filter(({ status }) => status !== "disabled").map((each) => each.name);
  };
  const checks: CheckReport[] = [];
  for (const each of name === undefined ? await enabled() : [name]) {
    using _spinner = cli.stderr.spin(() => `checking ${each}`);
    const path = `/v1/capabilities/${encodeURIComponent(each)}/check`;
    // To ask for all is not to ask for an import that nobody may have read.
    checks.push(
      await client.request<CheckReport>("POST", path, { body: { previewImports: name !== undefined } }),
    );
  }
  cli.print({ checks }, () => (checks.length > 0 ? checks.map(describeReport) : ["No capability to check."]));
  const fails = ({ status, check: { outcome } }: CheckReport): boolean =>
    status === "degraded" || outcome === "broken" || (strict === true && outcome === "inconclusive");
  if (checks.some(fails)) cli.exitCode = EXIT.failed;
}

export function defineCheck(command: Command, cli: Cli): void {
  command
    .command("check")
    .description("type-check and preview, with no write sent; exits with 1 if any is broken or degraded")
    .argument("[name]", "the capability's name (default: all that are not disabled)")
    .option("--strict", "also exit with 1 if any could not be checked")
    .action((name: string | undefined, flags: { strict?: boolean }) => check(cli, name, flags));
}
