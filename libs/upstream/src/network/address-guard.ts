// Keeps a tenant's URL from reaching the operator's own network.
import type { LookupAddress } from "node:dns";
import { lookup as systemLookup } from "node:dns/promises";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { hostOf } from "@reprise/util/proxy";

/** Stands for an IPv4 address, in its last 32 bits, on networks that have only IPv6. */
const NAT64 = "64:ff9b::";

// From IANA's registries of special-purpose addresses.
const NOT_PUBLIC_V4 = [
  "0.0.0.0/8", // This machine
  "10.0.0.0/8",
  "100.64.0.0/10", // Shared by a carrier or a cloud
  "127.0.0.0/8",
  "168.63.129.16/32", // Azure's service for its own machines
  "169.254.0.0/16", // Link-local, where clouds serve metadata
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.0.2.0/24",
  "192.88.99.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "198.51.100.0/24",
  "203.0.113.0/24",
  "224.0.0.0/3", // Multicast, reserved and broadcast
];
const NOT_PUBLIC_V6 = [
  "2001::/23", // Teredo tunnels, among others
  "2001:db8::/32",
  "2002::/16", // 6to4 tunnels
  "3fff::/20",
];

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** A rule for IPv4 also holds for the same address mapped into IPv6. */
function listOf(ranges: readonly string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

function behindNat64(range: string): string {
  const [address, bits] = range.split("/");
  return `${NAT64}${address}/${96 + Number(bits)}`;
}

// Made at first use, since only tenants' servers need them.
let routable: BlockList | undefined;
let special: BlockList | undefined;

export function isPublicAddress(address: string): boolean {
  // All the rest of IPv6 is loopback, local, multicast or unassigned.
  routable ??= listOf(["0.0.0.0/0", "2000::/3", `${NAT64}/96`]);
  special ??= listOf([...NOT_PUBLIC_V4, ...NOT_PUBLIC_V4.map(behindNat64), ...NOT_PUBLIC_V6]);
  const family = familyOf(address);
  return isIP(address) !== 0 && routable.check(address, family) && !special.check(address, family);
}

/** It names no address, which would tell a tenant about the operator's network. */
export const NOT_PUBLIC = "its address is not public, and the operator has not put it in tenantServers.allow";

type Resolve = (host: string) => Promise<LookupAddress[]>;

export class AddressGuard {
  readonly #ranges: BlockList;
  readonly #hosts: readonly string[];
  readonly #resolve: Resolve;

  /** `allowed` holds addresses, ranges, host names and `*.domain` patterns. */
  constructor(allowed: readonly string[], resolve: Resolve = (host) => systemLookup(host, { all: true })) {
    const isRange = (place: string): boolean => isIP(place.split("/")[0] ?? "") !== 0;
    this.#ranges = listOf(allowed.filter(isRange));
    this.#hosts = allowed.filter((place) => !isRange(place)).map((host) => host.toLowerCase());
    this.#resolve = resolve;
  }

  /**
   * For a URL that spells an address, since Node connects to that with no look-up. Parsing has already turned
   * spellings such as 0x7f.1 into the usual one. A host name is judged by `lookup`.
   */
  refuses(url: URL): boolean {
    const host = hostOf(url);
    return isIP(host) !== 0 && !this.#permits(host);
  }

  /** Whether only a look-up can tell if the host may be reached. */
  mustResolve(host: string): boolean {
    return isIP(host) === 0 && !this.#isAllowedHost(host);
  }

  /** Those of a name's addresses that may be reached. Rejects if there are none. */
  async addressesOf(host: string): Promise<[LookupAddress, ...LookupAddress[]]> {
    const found = await this.#resolve(host);
    const [first, ...rest] = this.#isAllowedHost(host)
      ? found
      : found.filter(({ address }) => this.#permits(address));
    if (!first) throw new Error(NOT_PUBLIC);
    return [first, ...rest];
  }

  /** The socket connects to the very addresses that were checked, so a name cannot change in between. */
  readonly lookup: LookupFunction = (host, { all }, done) => {
    this.addressesOf(host).then(
      (permitted) => (all ? done(null, permitted) : done(null, permitted[0].address, permitted[0].family)),
      (error: Error) => done(error, []),
    );
  };

  #permits(address: string): boolean {
    return isPublicAddress(address) || this.#ranges.check(address, familyOf(address));
  }

  #isAllowedHost(host: string): boolean {
    const name = host.toLowerCase().replace(/\.$/, "");
    return this.#hosts.some((one) => (one.startsWith("*.") ? name.endsWith(one.slice(1)) : name === one));
  }
}
