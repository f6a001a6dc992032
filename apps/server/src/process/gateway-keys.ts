import { UsageError } from "@reprise/util/usage-error";

/** What a gateway is given in place of the secret key, so that it cannot sign. */
export function gatewayKeysOf(env: NodeJS.ProcessEnv): { vaultKey: Buffer; sessionKey: Buffer } | undefined {
  const text = env.REPRISE_GATEWAY_KEYS?.trim();
  if (!text || env.REPRISE_SECRET_KEY?.trim()) return undefined;
  const [, vault, session] = /^([0-9a-f]{64}),([0-9a-f]{64})$/.exec(text) ?? [];
  if (!vault || !session)
    throw new UsageError("REPRISE_GATEWAY_KEYS must be the two keys that deploy/new-secrets.sh derives.");
  return { vaultKey: Buffer.from(vault, "hex"), sessionKey: Buffer.from(session, "hex") };
}
