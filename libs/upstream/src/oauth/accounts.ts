// Who has signed in to a server whose entry has `perPerson`. The vault cannot list its names, so this list does.
import {
  type Account,
  type Credentials,
  loadCredentials,
  saveCredentials,
  vaultNameOf,
} from "./credentials.ts";

function listNameOf(account: Account): string {
  return `people/${vaultNameOf({ ...account, person: undefined })}`;
}

async function peopleOf(account: Account): Promise<string[]> {
  return JSON.parse((await account.vault.read(listNameOf(account))) ?? "[]") as string[];
}

function changePeople(account: Account, change: (people: string[]) => string[]): Promise<void> {
  const name = listNameOf(account);
  return account.vault.exclusively(name, async () =>
    account.vault.write(name, JSON.stringify(change(await peopleOf(account)))),
  );
}

/** The sign-in that a server's tools are listed with. It stays the same one, so that the catalogue does not flap. */
export async function listingAccountOf(account: Account): Promise<Account> {
  for (const person of await peopleOf(account)) {
    if ((await loadCredentials({ ...account, person })).tokens) return { ...account, person };
  }
  return account;
}

/** With `listsTools`, this person's sign-in takes over the listing of the server's tools. */
export async function saveSignIn(
  account: Account,
  credentials: Credentials,
  { listsTools = false } = {},
): Promise<void> {
  const { person, vault } = account;
  // The list comes first, so that a crash leaves no token that a rotation or a removal would miss.
  if (person !== undefined) {
    await changePeople(account, (people) => [
      ...new Set(listsTools ? [person, ...people] : [...people, person]),
    ]);
  }
  // A renewal that is under way must not put the earlier tokens back.
  await vault.exclusively(vaultNameOf(account), () => saveCredentials(account, credentials));
}

export async function deleteSignIn(account: Account): Promise<void> {
  const { person, vault } = account;
  const name = vaultNameOf(account);
  await vault.exclusively(name, () => vault.delete(name));
  if (person !== undefined) await changePeople(account, (people) => people.filter((one) => one !== person));
}

/** The names in the vault of all that is kept of the sign-ins to a server. */
export async function signInNamesOf(account: Account): Promise<string[]> {
  if (!account.entry.oauth?.perPerson) return [vaultNameOf(account)];
  const people = await peopleOf(account);
  return [...people.map((person) => vaultNameOf({ ...account, person })), listNameOf(account)];
}
