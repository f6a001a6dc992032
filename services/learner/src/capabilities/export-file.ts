import {
  type Capability,
  CAPABILITY_FILE_CHARS_MAX,
  CAPABILITY_FILE_PROGRAMS_MAX,
  type CapabilityParameter,
  RefusedError,
} from "@reprise/contracts";
import { type CapabilityVersions, versionsOf, withCallees } from "@reprise/control";
import { isExactInteger } from "@reprise/util/json";
import { Slicer } from "@reprise/util/slicing";
import { FILE_FORMAT } from "../programs/file-format.ts";
import { redactSecrets, secretsIn } from "../programs/secrets.ts";

const HEADING = "# Capabilities for Reprise. To add them: reprise capabilities import FILE\n";

/** Secrets are looked for again, since an earlier release knew fewer forms. */
function writtenParameter({ name, type, default: value, optional }: CapabilityParameter): object {
  return { name, type, default: secretsIn(name, value ?? null).length > 0 ? undefined : value, optional };
}

/** As an import reads it back. A comment that was removed with its secret leaves a blank. */
export const writtenCode = (code: string): string => code.replace(/\r\n?/g, "\n").trim();

function writtenProgram({ intent, tools, parameters, code }: Capability): object {
  return {
    intent: redactSecrets(intent),
    tools: tools.toSorted(),
    parameters: parameters.map(writtenParameter),
    code: `${writtenCode(code)}\n`,
  };
}

const withBigInts = (_key: unknown, value: unknown): unknown =>
  isExactInteger(value) ? BigInt(JSON.stringify(value)) : value;

function tooLarge(limit: string): RefusedError {
  return new RefusedError(
    "too_large",
    `A file may have ${limit}. Export fewer capabilities at once, by name.`,
  );
}

/** With the capabilities that they call. The text depends only on the programs, so that it can be diffed. */
export async function exportFile(
  wanted: readonly Capability[],
  state: CapabilityVersions,
  withOtherVersions: boolean,
): Promise<string> {
  const { stringify } = await import("yaml");
  const othersOf = (current: Capability): Capability[] =>
    withOtherVersions ? versionsOf(current, state).filter((each) => each !== current) : [];
  const chosen = new Set(wanted);
  let programs = 0;
  for (const current of chosen) {
    const versions = [current, ...othersOf(current)];
    programs += versions.length;
    if (programs > CAPABILITY_FILE_PROGRAMS_MAX) throw tooLarge(`${CAPABILITY_FILE_PROGRAMS_MAX} programs`);
    for (const used of versions.flatMap((each) => withCallees(each, state.capabilities).slice(1)))
      chosen.add(used);
  }

  const slicer = new Slicer();
  let text = `${HEADING}format: ${FILE_FORMAT}\ncapabilities:${chosen.size === 0 ? " []" : ""}\n`;
  for (const current of [...chosen].sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const others = othersOf(current).map(writtenProgram);
    const entry = {
      name: current.name,
      ...writtenProgram(current),
      ...(others.length > 0 && { otherVersions: others }),
    };
    await slicer.spendOn(current.code);
    text += `\n${stringify([entry], withBigInts, { lineWidth: 0, blockQuote: "literal", aliasDuplicateObjects: false })}`;
    if (text.length > CAPABILITY_FILE_CHARS_MAX) throw tooLarge(`${CAPABILITY_FILE_CHARS_MAX} characters`);
  }
  return text;
}
