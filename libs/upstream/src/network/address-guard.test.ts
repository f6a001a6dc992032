// Nothing here opens a connection: names are resolved by a table.
import fc from "fast-check";
import { expect, test } from "vitest";
import { AddressGuard, isPublicAddress, NOT_PUBLIC } from "./address-guard.ts";

const words = (text: string) => text.trim().split(/\s+/);

test.each(
  words(`
    0.0.0.0 0.255.255.255 10.0.0.1 100.64.0.0 100.100.100.200 100.127.255.255 127.0.0.1 127.255.255.254
    168.63.129.16 169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.168.0.1 198.18.0.1 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::ffff:0:10.0.0.1
    0:0:0:0:0:FFFF:7F00:1 64:ff9b::10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: fc00::1
    fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 localhost 1.2.3`),
)("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

test.each(
  words(`
    1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.255.0.0
    172.15.255.255 172.32.0.0 192.169.0.0 223.255.255.255 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2001:4860::8888 2606:4700::1`),
)("%s is public", (address) => expect(isPublicAddress(address)).toBe(true));

test.each(
  words(`
    127.1 0177.0.0.1 0x7f.1 2130706433 0x7f000001 017700000001 127.0.0.1. 0 ①②⑦.0.0.1 127。0。0。1 %31%32%37.0.0.1
    [::1] [0::1] [::ffff:7f00:1] example.com@127.0.0.1 10.1:8080`),
)("the host %s is refused however it is spelt", (host) => {
  expect(new AddressGuard([]).refuses(new URL(`http://${host}/mcp`))).toBe(true);
});

test("every spelling of an IPv4 address is judged alike", () => {
  const guard = new AddressGuard([]);
  const property = fc.property(fc.ipV4(), (address) => {
    const number = address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
    const hosts = [`${number}`, `0x${number.toString(16)}`, `[::ffff:${address}]`, `[64:ff9b::${address}]`];
    const verdicts = hosts.map((host) => guard.refuses(new URL(`https://${host}/`)));
    expect(verdicts).toEqual(hosts.map(() => !isPublicAddress(address)));
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});

test("the operator allows addresses and ranges, and nothing beside them", () => {
  const guard = new AddressGuard(["10.1.0.0/16", "192.168.1.5", "fd00:1::/32", "crm.internal"]);
  const refused = (hosts: string) => words(hosts).filter((host) => guard.refuses(new URL(`http://${host}`)));
  expect(refused("10.1.2.3 [::ffff:10.1.2.3] 192.168.1.5 [fd00:1::9] 8.8.8.8")).toEqual([]);
  expect(refused("10.2.0.0 192.168.1.6 [fd00:2::9] 127.0.0.1")).toHaveLength(4);
});

function lookUp(allowed: string[], host: string, answers: string[], all = true) {
  const resolve = async () => answers.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
  return new Promise((done) => {
    new AddressGuard(allowed, resolve).lookup(host, { all }, (error, found) =>
      done(error?.message ?? (typeof found === "string" ? found : found.map(({ address }) => address))),
    );
  });
}

test("a name gives only those of its addresses that may be reached", async () => {
  expect(await lookUp([], "crm.example", ["10.0.0.1", "8.8.8.8", "::1"])).toEqual(["8.8.8.8"]);
  expect(await lookUp([], "crm.example", ["10.0.0.1", "8.8.8.8"], false)).toBe("8.8.8.8");
  expect(await lookUp([], "crm.example", ["10.0.0.1", "::ffff:10.0.0.1"])).toBe(NOT_PUBLIC);
  expect(await lookUp(["10.0.0.0/8"], "crm.example", ["10.0.0.1"])).toEqual(["10.0.0.1"]);
});

test.each([
  ["crm.internal", true],
  ["CRM.internal.", true],
  ["a.b.corp.example", true],
  ["corp.example", false],
  ["evilcorp.example", false],
  ["crm.internal.evil.example", false],
  ["x.crm.internal", false],
])("whether the operator has allowed the name %s: %s", async (host, isAllowed) => {
  const found = await lookUp(["crm.internal", "*.corp.example"], host, ["10.0.0.1"]);
  expect(found).toEqual(isAllowed ? ["10.0.0.1"] : NOT_PUBLIC);
});
