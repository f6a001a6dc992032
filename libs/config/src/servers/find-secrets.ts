// Which of a server's settings look like credentials, and so must appear in no error or log.

export const SECRET_NAME = /(key|token|secret|pass|auth|credential|cookie)(?!.*(file|path|dir)$)/i;
const OPAQUE_VALUE = /^[^\s/\\~.][^\s]{19,}$/;

export function secretsAmong(pairs: Iterable<readonly [string, string]>): string[] {
  return [...pairs]
    .filter(([name, value]) => SECRET_NAME.test(name) || OPAQUE_VALUE.test(value))
    .map(([, value]) => value);
}

/** Of `Bearer abc`, a server may quote `abc` alone. */
export function withoutScheme(secret: string): string[] {
  return [secret, secret.replace(/^\w+ +/, "")];
}

/** A password as in `postgres://user:password@host`, or a key in the query or as a step of the path. */
export function secretsInAddresses(texts: readonly string[]): string[] {
  return texts.flatMap((value) => {
    const password = /:\/\/[^:/@\s]*:([^@\s]+)@/.exec(value)?.[1];
    const address = URL.parse(/\bhttps?:\/\/\S+/.exec(value)?.[0] ?? "");
    const steps = address?.pathname.split("/") ?? [];
    return [
      ...(password === undefined ? [] : [password]),
      ...secretsAmong(address?.searchParams ?? []),
      ...steps.filter((step) => OPAQUE_VALUE.test(step) && /\d/.test(step)),
    ];
  });
}

/** `--token abc`, `--token=abc`, and the `TOKEN=abc` or `Authorization: abc` that a wrapper passes on. */
export function secretsInArguments(args: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    const [, flag, value = args[index + 1]] = /^(--?[\w-]+)(?:=(.*))?$/.exec(arg) ?? [];
    const [, name, inner] = /^(?:--?[\w-]+=)?(\w[\w-]*)(?:=|: *)(.+)$/.exec(arg) ?? [];
    if (flag && value && SECRET_NAME.test(flag)) return [value];
    return name && inner && SECRET_NAME.test(name) ? withoutScheme(inner) : [];
  });
}
