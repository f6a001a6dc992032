/** The same object, with some of its methods replaced. */
export function overriding<Part extends object>(part: Part, replaced: Partial<Part>): Part {
  const rest = new Proxy(part, {
    get(target, name) {
      const member: unknown = Reflect.get(target, name);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
  return Object.setPrototypeOf(replaced, rest) as Part;
}
