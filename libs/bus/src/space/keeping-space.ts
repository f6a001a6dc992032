import type { FaultLog } from "../port/faults.ts";
import { overriding } from "../port/overriding.ts";
import type { Bus } from "../port/port.ts";
import { SpaceKeeper } from "./space-keeper.ts";
import type { Volume } from "./volume.ts";
import { whenFull } from "./when-full.ts";

/** Puts every write of an adapter under one policy for a store that is full. */
export function keepingSpace(bus: Omit<Bus, "space">, volume: Volume, log: FaultLog): Bus {
  const { streams, queues, records, dueTimes, storage } = bus;
  const space = new SpaceKeeper(volume, log);
  const ordinary = <Result>(write: () => Promise<Result>) => space.write(write, whenFull());
  const reserved = <Result>(write: () => Promise<Result>) => space.write(write, { kind: "use-reserve" });

  return {
    ...bus,
    space,
    streams: overriding(streams, {
      append: (...args) => ordinary(() => streams.append(...args)),
      purge: (...args) => reserved(() => streams.purge(...args)),
      remove: (...args) => reserved(() => streams.remove(...args)),
    }),
    queues: overriding(queues, { publish: (...args) => ordinary(() => queues.publish(...args)) }),
    // Records are small and overwritten. Signing in, rate limits and a renewed token all depend on them.
    records: overriding(records, {
      put: (...args) => reserved(() => records.put(...args)),
      delete: (...args) => reserved(() => records.delete(...args)),
    }),
    dueTimes: overriding(dueTimes, {
      set: (...args) => ordinary(() => dueTimes.set(...args)),
      clear: (...args) => reserved(() => dueTimes.clear(...args)),
    }),
    storage: overriding(storage, {
      removeTenant: (...args) => reserved(() => storage.removeTenant(...args)),
      scrub: () => reserved(() => storage.scrub()),
    }),
    close() {
      space.close();
      return bus.close();
    },
  };
}
