import type { TenantDeletion } from "@reprise/contracts";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { connectToAdminister } from "../../gateway/administer.ts";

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
      const client = await cli.connect();
      const tenant = await client.request<{ created: boolean }>("POST", "/v1/tenants", { body: { id } });
      const next = cli.formatCommand(`keys create --tenant ${id} --role admin`);
      const outcome = tenant.created ? `Created ${id}.` : `${id} exists already.`;
      cli.print(tenant, () => [`${outcome} To give it a key: ${next}`]);
    });
  command
    .command("delete")
    .description("delete a tenant and all that it has")
    .argument("<id>", "the tenant")
    .option("--yes", "confirm that this cannot be undone")
    .action(async (id: string, { yes }: { yes?: true }) => {
      if (!yes)
        throw new UsageError(`This removes all of ${id}'s runs, keys and memory for good. Add --yes.`);
      const client = await connectToAdminister(cli);
      const deletion = await client.request<TenantDeletion>(
        "DELETE",
        `/v1/tenants/${encodeURIComponent(id)}`,
      );
      const underWay = `${id} is closed, and an executor will remove its data. Run this again to see whether it has.`;
      cli.print(deletion, () => [deletion.status === "deleted" ? `Deleted ${id}.` : underWay]);
    });
}
