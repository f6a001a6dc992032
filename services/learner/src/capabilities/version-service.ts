import {
  type Capability,
  type CapabilityImport,
  type LearnerRequest,
  RefusedError,
  type VersionComparison,
} from "@reprise/contracts";
import { type Control, versionsOf } from "@reprise/control";
import { structuredPatch } from "diff";
import type { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import type { CapabilityChecks } from "./capability-checks.ts";
import type { CapabilityService } from "./capability-service.ts";
import type { CapabilityStore } from "./capability-store.ts";
import { exportFile } from "./export-file.ts";
import { importRefusal, planImport } from "./import-plan.ts";
import { named } from "./naming.ts";
import { defaultChange, parameterBreak, writeChange } from "./replacement.ts";
import { numbered } from "./version-rules.ts";

const DIFF_TIMEOUT_MS = 100;

interface Dependencies {
  readonly control: Control;
  readonly store: CapabilityStore;
  readonly capabilities: CapabilityService;
  readonly checks: CapabilityChecks;
  readonly generalizer: ProgramGeneralizer;
}

function codeDiff(from: Capability, to: Capability): string {
  const options = { timeout: DIFF_TIMEOUT_MS };
  const patch = structuredPatch("", "", `${from.code}\n`, `${to.code}\n`, undefined, undefined, options);
  return (
    patch?.hunks.map(({ lines }) => lines.join("\n")).join("\n…\n") ?? "… (too much has changed to show)"
  );
}

/** Compares and deletes versions, and carries capabilities between installations. */
export class VersionService {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** By default the latest version is compared with the current one or, if it is current, with the one before it. */
  async compare({ tenant, name, ...wanted }: LearnerRequest<"compareVersions">): Promise<VersionComparison> {
    const { control, store } = this.#deps;
    const versions = await this.#deps.capabilities.versions(tenant, name);
    const to = wanted.to === undefined ? versions.at(-1)! : numbered(versions, wanted.to);
    const other =
      to.version === to.currentVersion
        ? (versions.findLast(({ version }) => version < to.version) ?? versions.find((each) => each !== to))
        : numbered(versions, to.currentVersion);
    const from = wanted.from === undefined ? other : numbered(versions, wanted.from);
    if (!from) throw new RefusedError("invalid_request", `${to.name} has only one version.`);
    const known = { ...(await store.latest(tenant)), catalogue: await control.catalogue.current(tenant) };
    const differences = [parameterBreak(from, to) ?? defaultChange(from, to), writeChange(from, to, known)];
    return {
      from,
      to,
      differences: differences.filter((each) => each !== undefined),
      diff: codeDiff(from, to),
    };
  }

  async remove({ tenant, name, version }: LearnerRequest<"removeVersion">): Promise<void> {
    const { store } = this.#deps;
    const state = await store.latest(tenant);
    const current = named(state.capabilities, name);
    if (version === current.version) {
      const message = `Version ${version} of ${current.name} is current. Choose another first, or delete the capability.`;
      throw new RefusedError("invalid_request", message);
    }
    await store.deleteVersion(tenant, numbered(versionsOf(current, state), version));
  }

  async export({ tenant, names, allVersions }: LearnerRequest<"exportCapabilities">): Promise<string> {
    const state = await this.#deps.store.latest(tenant);
    // An import is active, so one that a person has disabled goes only where it is named or called.
    const wanted =
      names?.map((name) => named(state.capabilities, name)) ??
      state.capabilities.filter(({ status }) => allVersions || status !== "disabled");
    return exportFile(wanted, state, allVersions);
  }

  async import({ tenant, file }: LearnerRequest<"importCapabilities">): Promise<CapabilityImport> {
    const { checks, control, generalizer, store } = this.#deps;
    const reading = await generalizer.readFile(file);
    if ("problems" in reading) throw importRefusal(reading.problems);
    const catalogue = await control.catalogue.latest(tenant);
    let capabilities: CapabilityImport["capabilities"] = [];
    await store.update(tenant, (state) => {
      const { current, kept, report } = planImport(reading.programs, state, catalogue, Date.now());
      capabilities = report;
      return current.length + kept.length > 0 ? { type: "capabilities.added", current, kept } : undefined;
    });
    await checks.requestDue(tenant);
    return { capabilities };
  }
}
