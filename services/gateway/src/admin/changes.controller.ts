import { Controller, Inject } from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import { changePage, type ChangePage } from "@reprise/contracts";
import { shared } from "@reprise/platform/nest";
import { z } from "zod";
import { Access } from "../access/access.ts";
import { ofTenant, pageSize, wholeNumber } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { readChanges } from "./changes.ts";

const CHANGES_PER_PAGE = 100;
const CHANGES_PER_PAGE_MAX = 1000;

const list = route({
  method: "GET",
  path: "/v1/tenants/:tenant/changes",
  role: "admin",
  summary: "Who changed what in a tenant, newest first",
  params: ofTenant,
  query: z.object({
    limit: pageSize(CHANGES_PER_PAGE, CHANGES_PER_PAGE_MAX),
    cursor: wholeNumber.optional(),
  }),
  reply: changePage,
});

@Controller()
export class ChangesController {
  constructor(
    @Inject(shared("bus")) private readonly bus: Bus,
    @Inject(Access) private readonly access: Access,
  ) {}

  /** The cursor counts from the oldest change, so that new ones do not shift the pages. */
  @Route(list)
  async list({ who, params, query }: Call<typeof list>): Promise<ChangePage> {
    await this.access.checkManages(who, params.tenant);
    const changes = await readChanges(this.bus.streams, who, params.tenant);
    const end = Math.min(query.cursor ?? Infinity, changes.length);
    const start = Math.max(0, end - query.limit);
    return { changes: changes.slice(start, end).reverse(), next: start > 0 ? String(start) : undefined };
  }
}
