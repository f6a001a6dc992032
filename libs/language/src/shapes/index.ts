export { isFieldWord } from "./keys.ts";
export { isObservable, observedSchema } from "./observed-schema.ts";
export { sampleOf } from "./sample.ts";
export { addResult, type Shape } from "./shape.ts";
