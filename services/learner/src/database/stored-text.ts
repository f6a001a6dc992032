// Postgres refuses NUL, and its drivers replace lone surrogates. JSON's escapes carry both, and leave most text legible.

export function toStored(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

export function fromStored(stored: string): string {
  return JSON.parse(`"${stored}"`) as string;
}
