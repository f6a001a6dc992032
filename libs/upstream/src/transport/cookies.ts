import { Cookie, CookieJar } from "tough-cookie";

// What RFC 6265 asks a client to keep for one site.
const COOKIES_MAX = 50;
const COOKIE_CHARS_MAX = 4096;

/** One session's cookies, such as the one with which a load balancer pins it to a replica. */
export class SessionCookies {
  #jar: CookieJar | undefined;
  #saved: string | undefined;

  constructor(saved?: string) {
    this.#saved = saved;
    this.#jar = saved === undefined ? undefined : CookieJar.fromJSON(saved);
  }

  /** As text for the constructor, or nothing if the server has set none. */
  get saved(): string | undefined {
    return this.#saved;
  }

  /** A cookie of the entry's own headers stays, unless the server has replaced it. */
  addTo(headers: Headers, url: string | URL): void {
    const cookies = this.#jar?.getCookiesSync(String(url)) ?? [];
    if (cookies.length === 0) return;
    const configured = (headers.get("cookie")?.split(/;\s*/) ?? []).filter(
      (pair) => !cookies.some(({ key }) => pair.startsWith(`${key}=`)),
    );
    headers.set("cookie", [...configured, ...cookies.map((cookie) => cookie.cookieString())].join("; "));
  }

  takeFrom(headers: Headers, url: string | URL): void {
    const given = headers.getSetCookie().filter(({ length }) => length <= COOKIE_CHARS_MAX);
    if (given.length === 0) return;
    const jar = (this.#jar ??= new CookieJar());
    for (const text of given) {
      const cookie = Cookie.parse(text);
      // The jar would count Max-Age from the cookie's last use.
      if (typeof cookie?.maxAge === "number") {
        cookie.expires = cookie.expiryDate(new Date()) ?? null;
        cookie.maxAge = null;
      }
      if (cookie) jar.setCookieSync(cookie, String(url), { ignoreError: true });
    }
    const all = jar.serializeSync();
    const cookies = all?.cookies.slice(-COOKIES_MAX);
    this.#saved = JSON.stringify({ ...all, cookies });
    if (cookies?.length !== all?.cookies.length) this.#jar = CookieJar.fromJSON(this.#saved);
  }
}
