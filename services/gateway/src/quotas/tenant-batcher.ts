interface Waiter<Item, Result> extends PromiseWithResolvers<Result> {
  readonly item: Item;
}

/**
 * One change at a time for each tenant, made for all who came while the last was being made. So a burst costs a few
 * trips to the log, and only replicas compete for a record.
 */
export class TenantBatcher<Item, Result> {
  readonly #waiting = new Map<string, Waiter<Item, Result>[]>();

  /** `work` gives one result for each item, in their order. */
  constructor(private readonly work: (tenant: string, items: Item[]) => Promise<Result[]>) {}

  add(tenant: string, item: Item): Promise<Result> {
    const waiter = { ...Promise.withResolvers<Result>(), item };
    const queue = this.#waiting.get(tenant);
    if (queue) queue.push(waiter);
    else void this.#drain(tenant, [waiter]);
    return waiter.promise;
  }

  async #drain(tenant: string, queue: Waiter<Item, Result>[]): Promise<void> {
    this.#waiting.set(tenant, queue);
    while (queue.length > 0) {
      const batch = queue.splice(0);
      try {
        const results = await this.work(
          tenant,
          batch.map(({ item }) => item),
        );
        results.forEach((result, index) => batch[index]?.resolve(result));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#waiting.delete(tenant);
  }
}
