import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { z } from "zod";

// Values come from parseJson and pass through untouched: a copy would be slow and would drop "__proto__" keys.
export const json = z.unknown() as z.ZodType<Json>;
export const jsonObject = z
  .unknown()
  .refine(isJsonObject, "Expected an object")
  .meta({ type: "object" }) as z.ZodType<JsonObject>;
