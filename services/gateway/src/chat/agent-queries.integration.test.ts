import { NoReplyError } from "@reprise/bus";
import { gatewayQueries } from "@reprise/contracts";
import { expect, onTestFinished, test } from "vitest";
import { OPERATOR_KEY, startTestGateway } from "../fixtures/test-gateway.ts";
import { startGateway } from "../index.ts";

const config = { models: { local: { url: "http://127.0.0.1:1/v1", model: "unused" } } };

function submit({ messenger }, code) {
  const by = { tenant: "default", id: "someone", role: "admin" };
  const request = { tenant: "default", conversation: "c1", by, idempotencyKey: "k", request: { code } };
  return messenger.ask(gatewayQueries.submit, request, { retryForMs: 0 });
}

test("the agent's runs have the agent's role, and a refusal reaches it with its code", async () => {
  const { context, journals, stop } = await startTestGateway({ config });
  onTestFinished(stop);
  const { run } = await submit(context, "return 1");
  const { state } = await journals.load({ tenant: "default", run });
  expect(state.submission).toMatchObject({ by: { role: "agent" }, conversation: "c1" });
  await expect(submit(context, "return 2")).rejects.toMatchObject({ code: "idempotency_conflict" });
});

test("a gateway that has stopped, or could not listen, answers no query", async () => {
  const { context, gateway, stop } = await startTestGateway({ config });
  onTestFinished(stop);
  const taken = { host: "127.0.0.1", port: Number(new URL(gateway.url).port), operatorKey: OPERATOR_KEY };
  await expect(startGateway(context, taken)).rejects.toMatchObject({ code: "EADDRINUSE" });
  await gateway.stop();
  await expect(submit(context, "return 1")).rejects.toThrow(NoReplyError);
});
