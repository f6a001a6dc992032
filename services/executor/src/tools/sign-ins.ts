import type { Bus, Stop } from "@reprise/bus";
import {
  type executorQueries,
  hasRole,
  personOf,
  type Principal,
  RefusedError,
  type RequestOf,
  type SignInStart,
  type SignInView,
} from "@reprise/contracts";
import {
  type Account,
  beginSignIn,
  completeSignIn,
  deleteSignIn,
  loadCredentials,
  type SignInAttempt,
  usesOAuth,
} from "@reprise/upstream";
import { lookUp } from "@reprise/util/tool-names";
import type { ServerAccess, Toolbox } from "./toolbox.ts";
import type { UpstreamFactory } from "./upstream-factory.ts";

/** Tells every executor to list a server again at once, without waiting out its back-off. */
const CHANGED_SIGNAL = "sign-in.changed";

type Request<Name extends keyof typeof executorQueries> = RequestOf<(typeof executorQueries)[Name]>;

interface Dependencies {
  readonly toolbox: Toolbox;
  readonly upstreams: UpstreamFactory;
  readonly bus: Pick<Bus, "signals">;
}

/** Signs people in to servers, and out. The executor does it, since it alone connects to servers. */
export class SignIns {
  constructor(private readonly deps: Dependencies) {}

  listen(): Promise<Stop> {
    return this.deps.bus.signals.listen(CHANGED_SIGNAL, (tenant, name) => {
      void this.deps.toolbox.serverOf(tenant, name)?.upstream.shared.refresh({ afterChange: true });
    });
  }

  async list(by: Principal): Promise<SignInView[]> {
    const servers = await this.deps.toolbox.servers(by.tenant);
    const views = servers.map((server) => {
      const account = this.#accountOf(by, server);
      return account && viewOf(server, account);
    });
    return Promise.all(views.filter((view) => view !== undefined));
  }

  async begin({ by, server, redirectUri, gatewayClientId }: Request<"beginSignIn">): Promise<SignInStart> {
    const { attempt } = await this.#target(by, server);
    return beginSignIn(attempt, { redirectUrl: redirectUri, gatewayClientId });
  }

  /** By the time that it settles, the catalogue has the tools that the sign-in shows. */
  async complete({ by, server: name, callback }: Request<"completeSignIn">): Promise<SignInView> {
    const { server, attempt } = await this.#target(by, name);
    await completeSignIn(attempt, callback, { listsTools: hasRole(by, "admin") });
    return this.#announce(by, server, attempt.account);
  }

  async end({ by, server: name }: Request<"signOut">): Promise<SignInView> {
    const { server, attempt } = await this.#target(by, name);
    await deleteSignIn(attempt.account);
    server.upstream.release(personOf(by));
    return this.#announce(by, server, attempt.account);
  }

  async #announce({ tenant }: Principal, server: ServerAccess, account: Account): Promise<SignInView> {
    await server.upstream.shared.refresh({ afterChange: true });
    await this.deps.toolbox.published(tenant);
    this.deps.bus.signals.broadcast(CHANGED_SIGNAL, tenant, server.name);
    return viewOf(server, account);
  }

  #accountOf(by: Principal, { name, entry }: ServerAccess): Account | undefined {
    if (!usesOAuth(entry)) return undefined;
    const person = entry.oauth?.perPerson ? personOf(by) : undefined;
    return { name, entry, person, vault: this.deps.upstreams.vaultOf(by.tenant) };
  }

  async #target(by: Principal, name: string): Promise<{ server: ServerAccess; attempt: SignInAttempt }> {
    const lookup = lookUp(await this.deps.toolbox.servers(by.tenant), name, "server");
    if (lookup.kind !== "found") throw new RefusedError("not_found", lookup.message);
    const server = lookup.found;
    const account = this.#accountOf(by, server);
    if (!account) {
      const message = `"${server.name}" takes no sign-in: it is a command, or its entry says who is calling.`;
      throw new RefusedError("invalid_request", message);
    }
    if (account.person === undefined && !hasRole(by, "admin")) {
      const message = `Everyone shares the sign-in to "${server.name}", so changing it needs the role admin.`;
      throw new RefusedError("forbidden", message);
    }
    const guard = this.deps.upstreams.guardOf(account.entry);
    return { server, attempt: { account, by: personOf(by), guard } };
  }
}

async function viewOf(server: ServerAccess, account: Account): Promise<SignInView> {
  const { oauth } = account.entry;
  const signedIn = (await loadCredentials(account)).tokens !== undefined;
  const isAskedFor = oauth ? oauth.grant === "authorization_code" : signedIn;
  return {
    server: server.name,
    perPerson: account.person !== undefined,
    signedIn,
    required: isAskedFor || server.upstream.shared.needsSignIn,
    callbackPort: oauth?.callbackPort,
  };
}
