// Stand-ins for a shop's MCP servers, with made-up data and delays, for pictures of the dashboard.
import { setTimeout as sleep } from "node:timers/promises";
import { Lab, type LabResult, structured } from "@reprise/testing";

export const REFUND = `// Written one after another, started together.
const order = await mcp.shop.get_order({ id: args.order });
const parcels = await mcp.carrier.track({ id: args.order });
const terms = await mcp.shop.get_terms({ topic: "delays" });

const late = parcels.filter((it) => it.daysLate > terms.days);
const prices = late.map((it) => it.price);
const value = prices.reduce((sum, price) => sum + price, 0);
const amount = Math.round(value * terms.share);

const paid = await mcp.billing.get_charge({ id: order.charge });
await mcp.billing.refund({ charge: paid.id, amount });
await mcp.mail.send({ to: order.email, template: "sorry" });
return { refunded: amount, parcels: late.length };`;

interface ShopTool {
  readonly description: string;
  readonly ms: number;
  readonly result: unknown;
  readonly isWrite?: true;
}

const PARCELS = [
  { id: "P-1", daysLate: 6, price: 180 },
  { id: "P-2", daysLate: 0, price: 45 },
  { id: "P-3", daysLate: 4, price: 76 },
];

const SERVERS: Record<string, Record<string, ShopTool>> = {
  shop: {
    get_order: {
      description: "Look an order up by its id",
      ms: 240,
      result: { id: "A-1042", charge: "ch_81f2", email: "buyer@example.com" },
    },
    get_terms: { description: "Read the terms of sale", ms: 150, result: { days: 3, share: 0.25 } },
  },
  carrier: { track: { description: "Track the parcels of an order", ms: 420, result: PARCELS } },
  billing: {
    get_charge: { description: "Look a charge up", ms: 130, result: { id: "ch_81f2", amount: 301 } },
    refund: { description: "Refund part of a charge", ms: 260, result: { id: "re_27c9" }, isWrite: true },
  },
  mail: { send: { description: "Send an email", ms: 110, result: { queued: true }, isWrite: true } },
};

class ShopServer extends Lab {
  readonly #tools: Record<string, ShopTool>;

  constructor(tools: Record<string, ShopTool>) {
    super(
      Object.entries(tools).map(([name, { description, isWrite }]) => ({
        name,
        description,
        annotations: { readOnlyHint: !isWrite },
        inputSchema: { type: "object" },
      })),
    );
    this.#tools = tools;
  }

  override async call(tool: string): Promise<LabResult> {
    const { ms, result } = this.#tools[tool]!;
    await sleep(ms);
    return structured(result);
  }
}

/** Its `config` names the servers, and lets only a refund ask first. */
export async function openShop(): Promise<AsyncDisposable & { config: object }> {
  const servers = await Promise.all(
    Object.entries(SERVERS).map(
      async ([name, tools]) => [name, await new ShopServer(tools).listen()] as const,
    ),
  );
  const byName = (valueOf: (name: string, server: Lab) => object) =>
    Object.fromEntries(servers.map(([name, server]) => [name, valueOf(name, server)]));
  return {
    config: {
      mcpServers: byName((_name, { url }) => ({ url })),
      permissions: byName((name) => ({ approvalMode: name === "billing" ? "writes" : "auto" })),
    },
    [Symbol.asyncDispose]: async () => void (await Promise.all(servers.map(([, server]) => server.close()))),
  };
}
