import { TextDecoder, TextEncoder } from "@exodus/bytes/encoding.js";
import { provideLibrary } from "./provide.ts";

provideLibrary(() => ({ TextEncoder, TextDecoder }));
