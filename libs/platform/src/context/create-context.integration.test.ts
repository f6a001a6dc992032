import { testContext } from "@reprise/testing";
import { expect, onTestFinished, test, vi } from "vitest";

const OPERATOR = { id: "operator", tenant: "default", role: "operator" } as const;

test("a question about a deleted tenant leaves nothing that follows it, until it is made again", async () => {
  const { bus, control, deletions, close } = await testContext();
  onTestFinished(close);
  // The fenced streams are a proxy, which cannot be spied on in the usual way.
  const follow = vi.fn(bus.streams.follow);
  Object.defineProperty(bus.streams, "follow", { value: follow });
  const followed = () => follow.mock.calls.filter(([{ tenant }]) => tenant === "acme").length;
  await deletions.begin(OPERATOR, "acme", "first", undefined);
  await deletions.finish("acme", "first");

  expect(await control.capabilities.current("acme")).toEqual([]);
  expect(followed()).toBe(0);

  await deletions.remake(OPERATOR, "acme");
  await control.capabilities.current("acme");
  expect(followed()).toBe(1);
});
