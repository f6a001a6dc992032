import type { GatewayClient } from "@reprise/client";
import type { IssuedKey, KeyRequest, KeySummary, Principal } from "@reprise/contracts";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import { wholeNumber } from "../../input/data.ts";
import { dim, green, type Line, red, table } from "../../terminal/text.ts";
import { relativeTime } from "../../views/time.ts";

const DAY_MS = 86_400_000;

async function keysOf(cli: Cli, command: Command): Promise<{ client: GatewayClient; path: string }> {
  const client = await cli.connect();
  const { tenant = (await client.request<Principal>("GET", "/v1/me")).tenant } = command.opts<{
    tenant?: string;
  }>();
  return { client, path: `/v1/tenants/${encodeURIComponent(tenant)}/keys` };
}

function keyStatus({ revoked, expiresAt }: KeySummary): Line {
  if (revoked) return red("revoked");
  if (expiresAt === undefined) return green("valid");
  return expiresAt > Date.now() ? green(`expires ${relativeTime(expiresAt)}`) : red("expired");
}

export function define(command: Command, cli: Cli): void {
  command.option("--tenant <id>", "whose keys (default: your own tenant's)");
  command
    .command("list", { isDefault: true })
    .description("list the keys")
    .action(async () => {
      const { client, path } = await keysOf(cli, command);
      const listing = await client.request<{ keys: KeySummary[] }>("GET", path);
      const rows = listing.keys.map((key) => [
        key.id,
        key.name ?? "",
        key.role,
        relativeTime(key.createdAt),
        key.lastUsedAt === undefined ? "" : relativeTime(key.lastUsedAt),
        keyStatus(key),
      ]);
      const heading = ["ID", "NAME", "ROLE", "CREATED", "LAST USED", "STANDING"].map(dim);
      cli.print(listing, () => (rows.length === 0 ? ["No key has been issued."] : table([heading, ...rows])));
    });
  command
    .command("create")
    .description("issue a key, and print it once")
    .option("--name <name>", "whose it is, as runs and approvals will show")
    .option("--person <person>", "whose sign-ins to servers it uses (default: its own)")
    .addOption(
      new Option("--role <role>", "what it may do").choices(["agent", "approver", "admin"]).default("agent"),
    )
    .option("--days <n>", "how long it lasts (default: until it is revoked)", wholeNumber(1))
    .action(
      async ({
        name,
        person,
        role,
        days,
      }: Pick<KeyRequest, "name" | "person" | "role"> & { days?: number }) => {
        if (role !== "agent") await connectToAdminister(cli);
        const { client, path } = await keysOf(cli, command);
        const body: KeyRequest = { name, person, role, expiresAt: days && Date.now() + days * DAY_MS };
        const issued = await client.request<IssuedKey>("POST", path, { body });
        cli.note(`Issued ${issued.id}, with the role ${role} in ${issued.tenant}. It is not shown again.`);
        cli.print(issued, () => [issued.key]);
      },
    );
  command
    .command("rename")
    .description("name a key, for what it does from now on")
    .argument("<id>", "the key's id, from the list")
    .argument("<name>", "whose it is")
    .action(async (id: string, name: string) => {
      const { client, path } = await keysOf(cli, command);
      const key = await client.request<KeySummary>("PATCH", `${path}/${encodeURIComponent(id)}`, {
        body: { name },
      });
      cli.print(key, () => [`${id} is now called ${key.name}.`]);
    });
  command
    .command("revoke")
    .description("revoke a key")
    .argument("<id>", "the key's id, from the list")
    .action(async (id: string) => {
      const { client, path } = await keysOf(cli, command);
      await client.request("DELETE", `${path}/${encodeURIComponent(id)}`);
      cli.print({ id, revoked: true }, () => [`Revoked ${id}.`]);
    });
}
