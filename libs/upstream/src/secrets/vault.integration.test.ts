import { testContext } from "@reprise/testing";
import { expect, it, onTestFinished, vi } from "vitest";
import { Vault } from "./vault.ts";

async function setUp() {
  const context = await testContext();
  onTestFinished(() => context.close());
  const { records } = context.bus;
  return {
    records,
    vault: (tenant = "a", key = "key") => new Vault(records, tenant, { vaultKey: Buffer.alloc(32, key) }),
  };
}

it("opens a secret only under its own key, tenant and name", async () => {
  const { records, vault } = await setUp();
  await vault().write("token", "sesame");
  const { value } = (await records.get("a", "vault/token"))!;
  await records.put("b", "vault/token", value);
  await records.put("a", "vault/other", value);

  expect(await vault().read("token")).toBe("sesame");
  expect(
    await Promise.all([vault("a", "wrong").read("token"), vault("b").read("token"), vault().read("other")]),
  ).toEqual([undefined, undefined, undefined]);
});

it("lets one holder work at a time, also after one has failed", async () => {
  const { vault } = await setUp();
  const steps: string[] = [];
  const work = () =>
    vault().exclusively("token", async () => {
      steps.push("in");
      await vault().write("token", "new");
      steps.push("out");
      throw new Error("failed");
    });

  await Promise.allSettled([work(), work(), work()]);

  expect(steps.join()).toBe("in,out,in,out,in,out");
});

it("takes over a lock whose holder has died", async () => {
  const { records, vault } = await setUp();
  await records.put("a", "vault-lock/token", "held");
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 3000));
  onTestFinished(() => clock.mockRestore());

  expect(await vault().exclusively("token", async () => "done")).toBe("done");
});
