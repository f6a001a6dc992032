import { expect, onTestFinished, test, vi } from "vitest";
import { serverEnvironment } from "./environment.ts";

test("a server inherits the machine's trust in authorities, its proxy, and none of Reprise's secrets", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("NODE_EXTRA_CA_CERTS", "/etc/office.pem");
  vi.stubEnv("REPRISE_SECRET_KEY", "hidden");
  vi.stubEnv("https_proxy", "http://proxy.example");
  const inherited = serverEnvironment({});
  expect(inherited).toMatchObject({
    NODE_EXTRA_CA_CERTS: "/etc/office.pem",
    HTTPS_PROXY: "http://proxy.example",
    PATH: process.env.PATH,
  });
  expect(JSON.stringify(inherited)).not.toContain("hidden");
  expect(JSON.stringify(serverEnvironment({ HTTPS_PROXY: "" }))).not.toContain("proxy.example");
});
