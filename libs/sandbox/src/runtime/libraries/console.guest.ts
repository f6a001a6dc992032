import type { CreateConsole } from "../globals/logging.ts";
import { createConsole } from "./console.ts";
import { provideLibrary } from "./provide.ts";

provideLibrary(({ now }) => ({
  createConsole: ((print) => createConsole(print, now)) satisfies CreateConsole,
}));
