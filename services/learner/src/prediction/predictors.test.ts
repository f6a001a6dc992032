import { expect, it } from "vitest";
import { Predictors } from "./predictors.ts";

it("answers a tenant whose traces come faster than they are learned", async () => {
  let read = 0;
  const episodes = {
    async *read() {
      while (read < 50) yield { position: (read += 1), calls: [{ tool: "a:x", status: "succeeded" }] };
    },
  };
  const predictor = await new Predictors({ episodes, logger: console }).of({ tenant: "t", position: 3 });
  expect(read).toBe(3);
  expect(predictor.predict({ calls: [] })).toMatchObject([{ tool: "a:x" }]);
});
