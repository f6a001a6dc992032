// After a change to the contracts, `vitest run nats-users --update` writes the users of deploy/ again.
import { join } from "node:path";
import { permissionsOf } from "@reprise/bus";
import { SERVICE_NAMES } from "@reprise/server";
import { expect, test } from "vitest";
import { DEPLOY } from "../../../deploy/check/manifests.ts";

function userOf(service: (typeof SERVICE_NAMES)[number]): string {
  const lists = Object.entries(permissionsOf(service)).map(
    ([kind, subjects]) =>
      `        ${kind}: [\n${subjects.map((it) => `          "${it}"\n`).join("")}        ]\n`,
  );
  return `    {
      user: ${service}
      password: $NATS_${service.toUpperCase()}_PASSWORD
      permissions {
${lists.join("")}      }
    }
`;
}

test("the NATS users that are shipped follow the contracts", async () => {
  await expect(`# Generated from libs/contracts by \`vitest run nats-users --update\`.
authorization {
  timeout: 10
  users: [
    # For a restore. No service has this password.
    { user: reprise, password: $NATS_PASSWORD }
${SERVICE_NAMES.map(userOf).join("")}  ]
}
`).toMatchFileSnapshot(join(DEPLOY, "k8s/base/stores/nats-users.conf"));
});
