import type { RunRef, ShownCall } from "@reprise/contracts";
import { type Journals, unlessErased } from "@reprise/journal";
import { standingWrites } from "@reprise/run";

/** What stands of the writes of the runs that have continued this one. */
export async function writesAfter(journals: Journals, { tenant, run }: RunRef): Promise<ShownCall[]> {
  const chain = await journals.continuations.chainAfter({ tenant, run });
  const last = chain.at(-1);
  const latest =
    last === undefined ? undefined : await journals.load({ tenant, run: last }).catch(unlessErased);
  return (latest ? standingWrites(latest.state) : [])
    .filter((write) => chain.includes(write.run))
    .map(({ call, tool, args, requestedArgs }) => ({ id: call, tool, args, requestedArgs }));
}
