import type { GatewayClient } from "@reprise/client";
import type { SignInListing, SignInView } from "@reprise/contracts";
import { lookUp } from "@reprise/util/tool-names";
import { UsageError } from "@reprise/util/usage-error";
import type { Cli } from "../core/cli.ts";

/** The sign-in to the server that the user named, and its route. */
export async function findSignIn(
  cli: Cli,
  wanted: string,
): Promise<{ client: GatewayClient; signIn: SignInView; path: string }> {
  const client = await cli.connectWhenReady();
  const { signIns } = await client.request<SignInListing>("GET", "/v1/sign-ins");
  const named = signIns.map((signIn) => ({ ...signIn, name: signIn.server }));
  const lookup = lookUp(named, wanted, "server");
  if (lookup.kind !== "found")
    throw new UsageError(
      `${lookup.message} Only an HTTP server with no Authorization header takes a sign-in.`,
    );
  return { client, signIn: lookup.found, path: `/v1/sign-ins/${encodeURIComponent(lookup.found.server)}` };
}
