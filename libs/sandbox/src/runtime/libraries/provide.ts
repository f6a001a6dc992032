import type { Library, LibraryHost } from "../globals/library-loader.ts";

declare const provide: (make: (facilities: LibraryHost) => Library) => void;

/** Hands a bundle's exports to the runtime, which gave it `provide` as a parameter. */
export function provideLibrary(make: (facilities: LibraryHost) => Library): void {
  provide(make);
}
