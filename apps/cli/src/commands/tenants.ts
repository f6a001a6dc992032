import type { Command } from "commander";
import type { Cli } from "../cli.ts";

export function define(command: Command, cli: Cli): void {
  command
    .command("list", { isDefault: true })
    .description("list the tenants")
    .action(async () => {
      const client = await cli.connect();
      const listing = await client.request<{ tenants: { id: string }[] }>("GET", "/v1/tenants");
      cli.print(listing, () => listing.tenants.map(({ id }) => id));
    });
  command
    .command("create")
    .description("create a tenant")
    .argument("<id>", "lower-case letters, digits and dashes")
    .action(async (id: string) => {
      const tenant = await (await cli.connect()).request("POST", "/v1/tenants", { body: { id } });
      const next = cli.spell(`keys create --tenant ${id} --role admin`);
      cli.print(tenant, () => [`Created ${id}. To give it a key: ${next}`]);
    });
}
