import type { UsedCapability } from "@reprise/contracts";

export function withUsed(
  known: readonly UsedCapability[],
  used: UsedCapability | undefined,
): readonly UsedCapability[] {
  if (!used || known.some(({ name, version }) => name === used.name && version === used.version))
    return known;
  return [...known, { name: used.name, version: used.version }];
}
