import { Controller, Inject } from "@nestjs/common";
import type { Messenger } from "@reprise/bus";
import { discoverRequest, discovery, executorQueries, toolListing } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { shared } from "@reprise/platform/nest";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { RecentSearches } from "../runs/recent-searches.ts";
import { Discoverer } from "./discoverer.ts";

const discover = route({
  method: "POST",
  path: "/v1/discover",
  idempotent: true,
  role: "agent",
  summary: "Finds tools and capabilities for an intent, with their TypeScript signatures",
  body: discoverRequest,
  reply: discovery,
});

const tools = route({
  method: "GET",
  path: "/v1/tools",
  role: "agent",
  summary: "Lists every server, its state and its tools",
  reply: toolListing,
});

const types = route({
  method: "GET",
  path: "/v1/types",
  role: "agent",
  summary: "A .d.ts file that declares all that a program finds in scope",
  reply: z.object({ declarations: z.string() }),
});

const cache = route({
  method: "GET",
  path: "/v1/cache",
  role: "agent",
  summary: "How often each cache has spared a call, on one executor",
  reply: executorQueries.cache.reply,
});

@Controller()
export class DiscoveryController {
  constructor(
    @Inject(shared("control")) private readonly control: Control,
    @Inject(shared("messenger")) private readonly messenger: Messenger,
    @Inject(Discoverer) private readonly discoverer: Discoverer,
    @Inject(RecentSearches) private readonly searches: RecentSearches,
  ) {}

  @Route(discover)
  discover({ who, body }: Call<typeof discover>): Promise<Reply<typeof discover>> {
    return this.searches.noting(who, body.intent, (afterRun) =>
      this.discoverer.discover(who.tenant, body, afterRun),
    );
  }

  @Route(tools)
  async tools({ who }: Call<typeof tools>): Promise<Reply<typeof tools>> {
    const servers = await this.control.catalogue.latest(who.tenant);
    return { servers: servers.toSorted((a, b) => (a.name < b.name ? -1 : 1)) };
  }

  @Route(types)
  async types({ who }: Call<typeof types>): Promise<Reply<typeof types>> {
    return { declarations: await this.discoverer.declarations(who.tenant) };
  }

  @Route(cache)
  cache({ who }: Call<typeof cache>): Promise<Reply<typeof cache>> {
    return this.messenger.ask(executorQueries.cache, { tenant: who.tenant });
  }
}
