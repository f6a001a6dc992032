// What each service does on the event log. The NATS users in deploy/ are generated from this and from `QUERY_EDGES`.
import type { handOffs } from "./hand-offs.ts";

type Service = "gateway" | "analyzer" | "optimizer" | "executor" | "learner" | "agent";

interface HandOffEdge {
  readonly from: readonly Service[];
  readonly to: Service;
}

export const HAND_OFF_EDGES: Readonly<Record<keyof typeof handOffs, HandOffEdge>> = {
  codeSubmitted: { from: ["gateway"], to: "analyzer" },
  dagBuilt: { from: ["analyzer"], to: "optimizer" },
  dagOptimized: { from: ["optimizer", "gateway"], to: "executor" },
  codeRefused: { from: ["analyzer", "optimizer"], to: "executor" },
  layerReady: { from: ["executor"], to: "executor" },
  hilDecision: { from: ["gateway"], to: "executor" },
  runCommand: { from: ["gateway", "agent"], to: "executor" },
  decisionOpened: { from: ["executor"], to: "executor" },
  checkpointReferred: { from: ["executor"], to: "agent" },
  checkpointAnswered: { from: ["agent"], to: "executor" },
  checkDue: { from: ["learner"], to: "executor" },
  traceEmitted: { from: ["executor"], to: "learner" },
  runErased: { from: ["gateway", "executor"], to: "executor" },
  traceErased: { from: ["executor", "learner"], to: "learner" },
  tracesExpired: { from: ["executor"], to: "learner" },
  tenantDeleting: { from: ["gateway"], to: "executor" },
  tenantDeleted: { from: ["executor"], to: "learner" },
  chatAsked: { from: ["gateway"], to: "agent" },
  chatStopped: { from: ["gateway"], to: "agent" },
  chatResumed: { from: ["executor", "agent"], to: "agent" },
};

/** A topic is given whole, or by its first token for all of that family. Every service reads `control`. */
export interface LogAccess {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly writesRecords?: true;
  /** The broadcasts that it sends and hears. Every service hears of erasures. */
  readonly broadcasts?: "all" | "erasures";
  /** It removes tenants, or takes backups, and so reaches into every stream. */
  readonly administers?: true;
}

const EVERYTHING = ["run.journal", "run.index", "history"];

export const LOG_ACCESS: Readonly<Record<Service, LogAccess>> = {
  gateway: {
    reads: EVERYTHING,
    writes: [...EVERYTHING, "control"],
    writesRecords: true,
    broadcasts: "all",
    administers: true,
  },
  executor: {
    reads: EVERYTHING,
    writes: [
      ...EVERYTHING,
      "control.policy",
      "control.catalogue",
      "control.seen",
      "control.ledger",
      "control.erasures",
      "control.deletions",
    ],
    writesRecords: true,
    broadcasts: "all",
    administers: true,
  },
  analyzer: { reads: [], writes: [] },
  optimizer: { reads: [], writes: [] },
  learner: {
    reads: EVERYTHING,
    writes: ["history.learning", "control.capabilities"],
    writesRecords: true,
    broadcasts: "erasures",
  },
  agent: { reads: EVERYTHING, writes: ["history.chat", "history.chats"] },
};
