import { createStructuredClone } from "./clone.ts";
import { provideLibrary } from "./provide.ts";

provideLibrary(({ isProxy }) => ({ structuredClone: createStructuredClone(isProxy) }));
