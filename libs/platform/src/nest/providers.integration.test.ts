import { Module } from "@nestjs/common";
import { testContext } from "@reprise/testing";
import { expect, onTestFinished, test } from "vitest";
import { startMicroservice } from "./microservice.ts";
import { provide, setting, shared, token } from "./providers.ts";

class Plain {
  constructor(readonly dependencies) {}
}

async function startWith(tokens) {
  const context = await testContext();
  onTestFinished(context.close);
  @Module({ providers: [provide(Plain, tokens)] })
  class Feature {}
  const service = await startMicroservice(Feature, context);
  onTestFinished(service.stop);
  return { context, given: service.get(Plain).dependencies };
}

test("a class is given what it names and nothing else", async () => {
  const { context, given } = await startWith({
    bus: shared("bus"),
    limits: setting("limits"),
    oidc: setting("oidc"),
  });
  expect(given).toStrictEqual({ bus: context.bus, limits: context.config.limits, oidc: undefined });
});

test("a dependency that no module provides stops the start", async () => {
  await expect(startWith({ missing: token("missing") })).rejects.toThrow(/resolve dependencies/);
});
