import { proxiedFetch } from "@reprise/util/proxy";
import { z } from "zod";
import type { Encoder } from "./encoder.ts";

const BATCH_SIZE = 32;
const TIMEOUT_MS = 60_000;

const reply = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
});

/** Any API that answers OpenAI's `POST /embeddings`. */
export function endpointEncoder(
  { url, model, apiKey }: { url: string; model: string; apiKey?: string | undefined },
  signal: AbortSignal,
): Encoder {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/(\/embeddings)?\/*$/, "/embeddings");
  return {
    batchSize: BATCH_SIZE,
    isConcurrent: true,
    async encode(texts) {
      const response = await proxiedFetch(address, {
        method: "POST",
        headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({ model, input: texts }),
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      if (!response.ok) {
        // The body is left out, since some providers repeat the key in it.
        await response.body?.cancel();
        throw new Error(`the endpoint answered ${response.status}`);
      }
      const parsed = reply.safeParse(await response.json());
      if (parsed.data?.data.length !== texts.length)
        throw new Error("the endpoint did not give one vector a text");
      return parsed.data.data
        .toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0))
        .map(({ embedding }) => Float32Array.from(embedding));
    },
    close: async () => {},
  };
}
