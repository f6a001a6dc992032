import { createHmac } from "node:crypto";
import type { Config } from "@reprise/config";
import { type handOffs, type MessageOf, runPageUrl } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { proxiedFetch } from "@reprise/util/proxy";

const REPLY_MS_MAX = 10_000;
const ATTEMPTS_MAX = 20;

/** Posts a new decision, signed as Standard Webhooks are. Rejects while it is worth trying again. */
export async function postDecision(
  { decisions: { webhook }, http, logger }: Pick<Config, "decisions" | "http"> & { readonly logger: Logger },
  { tenant, run, decision }: MessageOf<typeof handOffs.decisionOpened>,
  attempt: number,
): Promise<void> {
  if (!webhook) return;
  const id = `${tenant}_${run}_${decision.id}`;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const url = http.publicUrl && runPageUrl(http.publicUrl, run);
  const body = JSON.stringify({ type: "decision.opened", tenant, run, url, decision });
  const key = webhook.secret.startsWith("whsec_")
    ? Buffer.from(webhook.secret.slice(6), "base64")
    : webhook.secret;
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  try {
    const response = await proxiedFetch(webhook.url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": `v1,${signature}`,
      },
      body,
      redirect: "error",
      signal: AbortSignal.timeout(REPLY_MS_MAX),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
  } catch (error) {
    if (attempt < ATTEMPTS_MAX) throw error;
    logger.error({ tenant, run, decision: decision.id, err: error }, "Gave up announcing a decision.");
  }
}
