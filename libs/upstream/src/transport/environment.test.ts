import { expect, onTestFinished, test, vi } from "vitest";
import { inheritedEnvironment } from "./environment.ts";

test("a server inherits the machine's trust in authorities, and nothing that may hold a secret", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("NODE_EXTRA_CA_CERTS", "/etc/office.pem");
  vi.stubEnv("REPRISE_SECRET_KEY", "hidden");
  vi.stubEnv("HTTPS_PROXY", "http://ana:hidden@proxy.example");
  const inherited = inheritedEnvironment();
  expect(inherited).toMatchObject({ NODE_EXTRA_CA_CERTS: "/etc/office.pem", PATH: process.env.PATH });
  expect(JSON.stringify(inherited)).not.toContain("hidden");
});
