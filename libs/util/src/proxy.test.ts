import { expect, test } from "vitest";
import { proxyFor, proxyVariables } from "./proxy.ts";

const PROXIES = {
  HTTPS_PROXY: "secure.example:3128",
  http_proxy: "http://plain.example",
  HTTP_PROXY: "http://unused.example",
};

test.each([
  ["https://a.example", "", "secure.example:3128"],
  ["http://a.example", "", "plain.example"],
  ["http://localhost:7377", "", undefined],
  ["http://127.0.0.2:7377", "", undefined],
  ["https://[::1]", "", undefined],
  ["https://a.example", "*", undefined],
  ["https://deep.a.example", "b.example, A.example", undefined],
  ["https://a.example.", ".a.example", undefined],
  ["https://ba.example", "a.example", "secure.example:3128"],
  ["https://a.example", "a.example:443", undefined],
  ["https://a.example:8443", "a.example:443", "secure.example:3128"],
  ["https://192.0.2.7", "192.0.2.0/24", undefined],
  ["https://192.0.2.7", "2.7,192.0.2.0/99,192.0.2.0/", "secure.example:3128"],
  ["https://[2001:db8::1]", "[2001:db8::1]:443", undefined],
])("%s with NO_PROXY=%s goes through %s", (url, NO_PROXY, proxy) => {
  expect(proxyFor(new URL(url), { ...PROXIES, NO_PROXY })?.host).toBe(proxy);
});

test("a proxy that cannot be used is an error that does not quote it", () => {
  expect(() =>
    proxyFor(new URL("https://a.example"), { HTTPS_PROXY: "socks5://ana:hidden@proxy.example" }),
  ).toThrow(/^HTTPS_PROXY must be an http:\/\/ or https:\/\/ address$/);
});

test("a child gets both spellings with loopback exempt, and nothing without a proxy", () => {
  expect(proxyVariables({ NO_PROXY: "a.example" })).toEqual({});
  expect(proxyVariables({ https_proxy: "proxy.example:1", NO_PROXY: "a.example" })).toEqual({
    https_proxy: "http://proxy.example:1",
    HTTPS_PROXY: "http://proxy.example:1",
    no_proxy: "a.example,localhost,127.0.0.1,::1",
    NO_PROXY: "a.example,localhost,127.0.0.1,::1",
    NODE_USE_ENV_PROXY: "1",
  });
});
