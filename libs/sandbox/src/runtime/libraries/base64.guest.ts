import { atob, btoa } from "./base64.ts";
import { provideLibrary } from "./provide.ts";

provideLibrary(() => ({ atob, btoa }));
