import type { Facilities, Library } from "../libraries.ts";

declare const provide: (make: (facilities: Facilities) => Library) => void;

/** Hands a bundle's exports to the runtime, which gave it `provide` as a parameter. */
export function provideLibrary(make: (facilities: Facilities) => Library): void {
  provide(make);
}
