export interface Scrape {
  readonly text: string;
  /** The sum of the metric's series that have these labels, or nothing if there is none. */
  sum(name: string, labels?: Record<string, string>): number | undefined;
}

/** Reads `/metrics` from a process's monitor port. */
export async function scrape(monitorUrl: string): Promise<Scrape> {
  const text = await (await fetch(`${monitorUrl}/metrics`)).text();
  const series = [...text.matchAll(/^(\w+)(\{.*\})? (\S+)$/gm)];
  return {
    text,
    sum(name, labels = {}) {
      const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
      const found = series.filter(
        ([, own, has = ""]) => own === name && wanted.every((it) => has.includes(it)),
      );
      return found.length === 0 ? undefined : found.reduce((sum, match) => sum + Number(match[3]), 0);
    },
  };
}
