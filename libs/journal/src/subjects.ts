import type { Subject } from "@reprise/bus";
import type { RunRef } from "@reprise/contracts";

export function journalSubject({ tenant, run }: RunRef): Subject {
  return { topic: "run.journal", tenant, key: run };
}

export function continuationSubject({ tenant, run }: RunRef): Subject {
  return { topic: "history.continued", tenant, key: run };
}

export function offersSubject({ tenant, run }: RunRef): Subject {
  return { topic: "history.previews", tenant, key: run };
}

export function indexSubject(tenant: string): Subject {
  return { topic: "run.index", tenant };
}

export function decisionsSubject(tenant: string): Subject {
  return { topic: "history.decisions", tenant };
}

/** A control topic, since it outlives the runs. */
export function ledgerSubject(tenant: string): Subject {
  return { topic: "control.ledger", tenant };
}
