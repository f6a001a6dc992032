import { hash } from "node:crypto";
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { predictionQueries } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterAll, beforeAll, expect, it } from "vitest";
import { imported, tool } from "../fixtures/samples.ts";
import { serve } from "../fixtures/servers.ts";
import { startTestLearner } from "../fixtures/test-learner.ts";

const DIMENSIONS = 32;
let learner, endpoint;

/** A bag of hashed words. Any word that starts with "noise" is loud, and swamps the cosine. */
function embed(text) {
  const vector = Array(DIMENSIONS).fill(0);
  for (const word of text.toLowerCase().match(/[a-z0-9]+/g) ?? []) {
    if (word.startsWith("noise")) vector[crc32(word) % 8] += 6;
    else vector[8 + (crc32(word.replace(/\d+$/, "")) % (DIMENSIONS - 8))] += 1;
  }
  return vector;
}

beforeAll(async () => {
  endpoint = await serve(async (request, response) => {
    const { input } = await json(request);
    response.end(JSON.stringify({ data: input.map((text, index) => ({ index, embedding: embed(text) })) }));
  });
  learner = await startTestLearner({
    learning: { embeddings: { url: `${endpoint.url}/v1`, model: "words" } },
  });
});

afterAll(async () => {
  await learner.close();
  endpoint.close();
});

const ask = (name, { tenant }, request) =>
  learner.context.messenger.ask(predictionQueries[name], { tenant, ...request });

it("predicts from one tenant's runs as they come, also across an agent's runs", async () => {
  const [ours, theirs] = [await learner.tenant(), await learner.tenant()];
  const listing = (id) => ({ tool: "hr:users", args: {}, result: { lead: id } });
  expect(await ask("predict", ours, { calls: [listing(1)] })).toEqual({ predictions: [] });
  for (let id = 1; id <= 7; id += 1) {
    await ours.emit({ calls: [listing(id)] });
    await ours.emit({ by: "another agent", calls: ["sky:forecast"] });
    await ours.emit({ calls: [{ tool: "hr:get-user", args: { id } }] });
  }
  const { predictions } = await ask("predict", ours, { calls: [listing(99)] });
  expect(predictions[0]).toMatchObject({ tool: "hr:get-user", args: { id: 99 } });
  expect(await ask("predict", theirs, { calls: [listing(99)] })).toEqual({ predictions: [] });
});

it("suggests no denied tool, and follows an edge that a user declared", async () => {
  const client = await learner.tenant();
  await client.ask("importTraces", { traces: [imported("dismiss somebody", "hr:get-user", "hr:fire")] });
  expect((await ask("suggest", client, { intent: "dismiss somebody" })).tasks).toMatchObject([
    { tool: "hr:get-user" },
  ]);

  await client.ask("setEdge", { from: "sky:forecast", to: "mail:send", present: true });
  const { tasks } = await ask("suggest", client, {
    intent: "send an email message and get the weather forecast",
  });
  expect(tasks).toMatchObject([{ id: "forecast" }, { id: "send", dependsOn: ["forecast"] }]);
});

it(
  "trains by itself, puts a better ranker live, and keeps it over a restart",
  { timeout: 400_000 },
  async () => {
    const topics = ["item", "boat", "cloud", "drum"];
    const client = await learner.tenant(
      topics.map((topic, at) => tool(`shop:t${at}`, `noise${at} noise${at}x`)),
    );
    // The noise in an intent names the wrong tool as often as not.
    const noise = (seed) => hash("sha256", seed, "buffer")[0] % 4;
    const intentOf = (n) => `${topics[n % 4]}${n} noise${noise(`a${n}`)} noise${noise(`b${n}`)}x`;
    const traces = Array.from({ length: 240 }, (_, n) => imported(intentOf(n), `shop:t${n % 4}`));
    await client.ask("importTraces", { traces });
    const isLive = async () =>
      (await client.discover(intentOf(1000))).tools[0].reasons.includes("adjusted by the trained model");
    const answers = async () => {
      const fresh = Array.from({ length: 12 }, (_, n) => client.discover(intentOf(1000 + n)));
      return (await Promise.all(fresh)).map(({ tools }) => tools[0].id);
    };
    expect(await isLive()).toBe(false);
    // The trainer has a low priority, so other tests can hold it up for long.
    await until(isLive, { timeoutMs: 240_000 });
    const { training, ...report } = await ask("ranker", client, {});
    expect(report).toEqual({ hasEmbeddings: true, isLive: true, traces: 240 });
    expect(training.contest.quality.challenger).toBeGreaterThan(training.contest.quality.live);
    const trained = await answers();
    expect(trained.filter((id, n) => id === `shop:t${n % 4}`).length).toBeGreaterThan(4);

    await learner.restart();
    await until(isLive, { timeoutMs: 30_000 });
    // The intents' vectors are read in the background.
    await expect.poll(answers, { timeout: 30_000 }).toEqual(trained);
    // The same traces give the same challenger, which cannot beat itself.
    expect((await client.train()).problem).toBeUndefined();
    expect(await answers()).toEqual(trained);
  },
);
