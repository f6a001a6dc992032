/** The names in a flag's list, which has commas between, or all of them without the flag. */
export function pick<Name extends string>(known: readonly Name[], list: string | undefined): readonly Name[] {
  const asked = list?.split(",") ?? known;
  const unknown = asked.find((name) => !known.some((each) => each === name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is none of ${known.join(", ")}.`);
  return known.filter((name) => asked.includes(name));
}
