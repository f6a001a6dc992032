// zod tries `new Function` when a schema is made, which the content security policy reports. Import this first.
import { config } from "zod/v4/core";

config({ jitless: true });
