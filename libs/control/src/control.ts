import type { Streams } from "@reprise/bus";
import {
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
  type SeenToolsEvent,
  type ServerEvent,
  STD_SERVER,
} from "@reprise/contracts";
import { type RememberedApprovals, evolveAmendments } from "./amendments.ts";
import {
  type CapabilityVersions,
  evolveCapabilities,
  evolveVersions,
  NO_VERSIONS,
} from "./capability-versions.ts";
import { ControlView, type Fold, type IsDeleted } from "./control-view.ts";
import { evolveRegistrations, NO_REGISTRATIONS, type Registrations } from "./registrations.ts";
import { evolveSeenTools, type SeenTools } from "./seen-tools.ts";

export type Catalogue = readonly CatalogueServer[];

function without<Item extends { readonly name: string }>(items: readonly Item[], name: string): Item[] {
  return items.filter((item) => item.name !== name);
}

function evolveCatalogue(servers: Catalogue, event: CatalogueEvent): Catalogue {
  if (event.type === "server.removed") return without(servers, event.name);
  return [...without(servers, event.server.name), event.server];
}

/** The control topics that more than one service folds. */
export class Control {
  readonly catalogue: ControlView<CatalogueEvent, Catalogue>;
  readonly capabilities: ControlView<CapabilityEvent, readonly Capability[]>;
  /** Larger than `capabilities`, and loaded only for a tenant that it is asked about. */
  readonly capabilityVersions: ControlView<CapabilityEvent, CapabilityVersions>;
  readonly policy: ControlView<PolicyEvent, RememberedApprovals>;
  readonly seenTools: ControlView<SeenToolsEvent, SeenTools>;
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
    this.capabilityVersions = view(controlTopics.capabilities, {
      initial: NO_VERSIONS,
      evolve: evolveVersions,
    });
    this.policy = view(controlTopics.policy, {
      initial: new Map() as RememberedApprovals,
      evolve: evolveAmendments,
    });
    this.seenTools = view(controlTopics.seenTools, {
      initial: new Map() as SeenTools,
      evolve: evolveSeenTools,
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
    const { catalogue, capabilities, capabilityVersions, policy, seenTools, servers, defaults, quotas } =
      this;
    const views = [catalogue, capabilities, capabilityVersions, policy, seenTools, servers, defaults, quotas];
    await Promise.all(views.map((view) => view.close()));
  }
}
