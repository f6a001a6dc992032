// Checks the export of a period against the ledger that it carries. It needs nothing but the export.
import { type CompletenessReport, type ExportedRun, type ExportLine, RefusedError } from "@reprise/contracts";
import { messageWithCauses } from "@reprise/util/errors";
import { decodeLedgerPage, entriesOf, hashOfPage, type LedgerPage } from "./ledger.ts";
import { fingerprintOf, isSealValid } from "./signer.ts";
import { verifyJournal } from "./verify.ts";

/** What an auditor knows from elsewhere, and so need not take from the export. */
export interface Expected {
  /** The `head` of an earlier report. */
  readonly head?: string | undefined;
  readonly signer?: string | undefined;
}

interface Findings {
  readonly faults: string[];
  readonly signers: Set<string>;
}

function checkLedger(texts: readonly string[], tenant: string, { faults, signers }: Findings): LedgerPage[] {
  const pages: LedgerPage[] = [];
  for (const [index, text] of texts.entries()) {
    const fault = (what: string): void => void faults.push(`Page ${index + 1} of the ledger ${what}.`);
    const page = decodeLedgerPage(text);
    if (!page) {
      fault("cannot be read");
      continue;
    }
    const { hash, seal, body } = page;
    if (hashOfPage(body) !== hash || !isSealValid(seal, hash)) fault("was altered");
    else if (body.tenant !== tenant) fault("is another tenant's");
    else if (body.previous !== (pages.at(-1)?.hash ?? null)) fault("does not follow the one before");
    signers.add(fingerprintOf(seal.publicKey));
    pages.push(page);
  }
  return pages;
}

/** Says whether the run has ended, or nothing if its journal is not sound. */
function checkRun(
  { run, batches }: ExportedRun,
  tenant: string,
  { faults, signers }: Findings,
): boolean | undefined {
  try {
    const { events, signature, signedBy, difference } = verifyJournal(batches, "");
    if (difference) throw new Error(difference.message);
    const own = events[0]?.type === "run.submitted" ? events[0].submission : undefined;
    if (own?.run !== run || own.tenant !== tenant) throw new Error("The journal is another run's.");
    if (signedBy) signers.add(signedBy);
    return signature !== "none";
  } catch (error) {
    faults.push(`Run ${run}: ${messageWithCauses(error)}`);
    return undefined;
  }
}

function unmet(
  { head, signer }: Expected,
  pages: readonly LedgerPage[],
  signers: ReadonlySet<string>,
): string[] {
  const faults = [];
  if (head !== undefined && !pages.some(({ hash }) => hash === head))
    faults.push(`The ledger has no page ${head}, so it was cut back, replaced or restored.`);
  const [wanted] = signer === undefined ? signers : [signer];
  for (const other of signers)
    if (other !== wanted) faults.push(`Something is signed by ${other}, and not by ${wanted}.`);
  return faults;
}

export async function verifyCompleteness(
  lines: AsyncIterable<ExportLine> | Iterable<ExportLine>,
  expected: Expected = {},
): Promise<CompletenessReport> {
  const findings: Findings = { faults: [], signers: new Set() };
  const hasEnded = new Map<string, boolean | undefined>();
  let header: Extract<ExportLine, { kind: "reprise.export" }> | undefined;
  let ledger: readonly string[] | undefined;
  for await (const line of lines) {
    if (line.kind === "run") hasEnded.set(line.run, checkRun(line, header?.tenant ?? "", findings));
    else if (line.kind === "end") ledger = line.ledger;
    else if (header) throw new RefusedError("invalid_request", "Verify one export at a time.");
    else header = line;
  }
  if (!header || !ledger)
    throw new RefusedError(
      "invalid_request",
      "This export has no ledger. Export a period, or all runs, again.",
    );

  const { tenant, from, to } = header;
  const pages = checkLedger(ledger, tenant, findings);
  const entries = entriesOf(pages);
  const absent = [...entries].filter(
    ([run, { createdAt }]) =>
      createdAt >= (from ?? -Infinity) && createdAt < (to ?? Infinity) && !hasEnded.has(run),
  );
  const removed = (how: string | undefined): string[] =>
    absent.filter(([, { removal }]) => removal === how).map(([run]) => run);
  const sound = [...hasEnded].filter(([, ended]) => ended !== undefined);
  const faults = [...findings.faults, ...unmet(expected, pages, findings.signers)];
  const missing = removed(undefined);
  return {
    isComplete: missing.length === 0 && faults.length === 0,
    tenant,
    from,
    to,
    present: sound.length,
    unfinished: sound.filter(([, ended]) => !ended).length,
    unlisted: sound.filter(([run]) => !entries.has(run)).length,
    expired: removed("expired").length,
    erased: removed("erased"),
    missing,
    faults,
    head: pages.at(-1)?.hash,
    signedBy: [...findings.signers][0],
  };
}
