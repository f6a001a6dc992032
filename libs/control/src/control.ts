import type { Streams } from "@reprise/bus";
import {
  type Amendment,
  type Capability,
  type CapabilityEvent,
  type CatalogueEvent,
  type CatalogueServer,
  controlTopics,
  type DefaultsEvent,
  type PolicyEvent,
  type RunDefaults,
  STD_SERVER,
} from "@reprise/contracts";
import { ControlView } from "./control-view.ts";

export type Catalogue = readonly CatalogueServer[];
export type Amendments = ReadonlyMap<string, Amendment>;

function without<Item extends { readonly name: string }>(items: readonly Item[], name: string): Item[] {
  return items.filter((item) => item.name !== name);
}

function evolveCatalogue(servers: Catalogue, event: CatalogueEvent): Catalogue {
  if (event.type === "server.removed") return without(servers, event.name);
  return [...without(servers, event.server.name), event.server];
}

function evolveCapabilities(all: readonly Capability[], event: CapabilityEvent): readonly Capability[] {
  if (event.type === "capability.removed") return without(all, event.name);
  return [...without(all, event.capability.name), event.capability];
}

function evolveAmendments(amendments: Amendments, event: PolicyEvent): Amendments {
  const next = new Map(amendments);
  if (event.type === "policy.amended") next.set(event.tool, event.amendment);
  else next.delete(event.tool);
  return next;
}

/** The control topics that more than one service folds. */
export class Control {
  readonly catalogue: ControlView<CatalogueEvent, Catalogue>;
  readonly capabilities: ControlView<CapabilityEvent, readonly Capability[]>;
  readonly policy: ControlView<PolicyEvent, Amendments>;
  readonly defaults: ControlView<DefaultsEvent, RunDefaults>;

  constructor(streams: Streams) {
    this.catalogue = new ControlView(streams, controlTopics.catalogue, {
      initial: [STD_SERVER],
      evolve: evolveCatalogue,
    });
    this.capabilities = new ControlView(streams, controlTopics.capabilities, {
      initial: [],
      evolve: evolveCapabilities,
    });
    this.policy = new ControlView(streams, controlTopics.policy, {
      initial: new Map() as Amendments,
      evolve: evolveAmendments,
    });
    this.defaults = new ControlView<DefaultsEvent, RunDefaults>(streams, controlTopics.defaults, {
      initial: {},
      evolve: (_, { defaults }) => defaults,
    });
  }

  async close(): Promise<void> {
    await Promise.all(
      [this.catalogue, this.capabilities, this.policy, this.defaults].map((view) => view.close()),
    );
  }
}
