// Typed dependency injection for plain classes: each takes one object of what it uses, and knows nothing of Nest.
import type { FactoryProvider, InjectionToken, ValueProvider } from "@nestjs/common";
import type { Config } from "@reprise/config";
import type { ServiceContext } from "../context/context.ts";

declare const provided: unique symbol;

/** A class, or a name that carries the type of what it stands for. */
export type Token<Value> =
  (abstract new (...args: never[]) => Value) | (string & { readonly [provided]: () => Value });

type TokensOf<Dependencies> = { readonly [Name in keyof Required<Dependencies>]: Token<Dependencies[Name]> };

type Shared = Omit<ServiceContext, "config">;

export function token<Value>(name: string): Token<Value> {
  return name as Token<Value>;
}

/** The token of something that all the services of a process share, such as `shared("bus")`. */
export function shared<Name extends keyof Shared>(name: Name): Token<Shared[Name]> {
  return token(`shared.${name}`);
}

/** The token of one section of the configuration, such as `setting("limits")`. */
export function setting<Name extends keyof Config>(name: Name): Token<Config[Name]> {
  return token(`setting.${name}`);
}

export function provideFactory<Dependencies extends object, Value>(
  as: Token<Value>,
  tokens: NoInfer<TokensOf<Dependencies>>,
  create: (dependencies: Dependencies) => Value | Promise<Value>,
): FactoryProvider {
  const names = Object.keys(tokens);
  return {
    provide: as,
    // What the process or the configuration leaves unset is undefined. Anything else that is missing is a fault.
    inject: Object.values<InjectionToken>(tokens).map((one) => ({
      token: one,
      optional: /^(shared|setting)\./.test(String(one)),
    })),
    useFactory: (...values: unknown[]) =>
      create(Object.fromEntries(names.map((name, index) => [name, values[index]])) as Dependencies),
  };
}

/** `provide(Audit, { messenger: shared("messenger"), journals: Journals })`. The types must match the constructor's. */
export function provide<Dependencies extends object, Value>(
  Class: new (dependencies: Dependencies) => Value,
  tokens: NoInfer<TokensOf<Dependencies>>,
): FactoryProvider {
  return provideFactory(Class, tokens, (dependencies: Dependencies) => new Class(dependencies));
}

/** What `shared` and `setting` stand for. */
export function contextProviders({ config, ...parts }: ServiceContext): ValueProvider[] {
  const under = (prefix: string, values: object): ValueProvider[] =>
    Object.entries(values).map(([name, value]: [string, unknown]) => ({
      provide: `${prefix}.${name}`,
      useValue: value,
    }));
  return [...under("shared", parts), ...under("setting", config)];
}
