import type { Streams } from "@reprise/bus";
import {
  type Amendment,
  type Capability,
  type CapabilityEvent,
  type CatalogueEvent,
  type CatalogueServer,
  type ControlTopic,
  controlTopics,
  type DefaultsEvent,
  type OwnQuotas,
  type PolicyEvent,
  type QuotasEvent,
  type RunDefaults,
  type ServerEvent,
  STD_SERVER,
} from "@reprise/contracts";
import { ControlView, type Fold, type IsDeleted } from "./control-view.ts";
import { evolveRegistrations, NO_REGISTRATIONS, type Registrations } from "./registrations.ts";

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
  readonly servers: ControlView<ServerEvent, Registrations>;
  readonly defaults: ControlView<DefaultsEvent, RunDefaults>;
  readonly quotas: ControlView<QuotasEvent, OwnQuotas>;

  constructor(streams: Streams, isDeleted?: IsDeleted) {
    const view = <Event, State>(topic: ControlTopic<Event>, fold: Fold<Event, State>) =>
      new ControlView(streams, topic, fold, isDeleted);
    this.catalogue = view(controlTopics.catalogue, {
      initial: [STD_SERVER],
      evolve: evolveCatalogue,
    });
    this.capabilities = view(controlTopics.capabilities, {
      initial: [],
      evolve: evolveCapabilities,
    });
    this.policy = view(controlTopics.policy, {
      initial: new Map() as Amendments,
      evolve: evolveAmendments,
    });
    this.servers = view(controlTopics.servers, {
      initial: NO_REGISTRATIONS,
      evolve: evolveRegistrations,
    });
    this.defaults = view<DefaultsEvent, RunDefaults>(controlTopics.defaults, {
      initial: {},
      evolve: (_, { defaults }) => defaults,
    });
    this.quotas = view<QuotasEvent, OwnQuotas>(controlTopics.quotas, {
      initial: {},
      evolve: (_, { quotas }) => quotas,
    });
  }

  async close(): Promise<void> {
    await Promise.all(
      [this.catalogue, this.capabilities, this.policy, this.servers, this.defaults, this.quotas].map((view) =>
        view.close(),
      ),
    );
  }
}
