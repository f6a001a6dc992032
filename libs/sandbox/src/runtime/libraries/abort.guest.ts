import { createAbortClasses } from "./abort.ts";
import { provideLibrary } from "./provide.ts";

provideLibrary(createAbortClasses);
