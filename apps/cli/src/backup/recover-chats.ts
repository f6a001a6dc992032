// A backup holds no hand-offs, so nothing would carry on the chats that were being answered when it was taken.
import { type Bus, Messenger } from "@reprise/bus";
import { type ChatEvent, handOffs } from "@reprise/contracts";
import { Conversations } from "@reprise/conversations";

const RESTORED =
  "The conversation was restored from a backup. Check what its tools did since, and ask again.";

/** Unless they may go on they are ended, since their models may have made their writes after the backup. */
export async function recoverChats(bus: Bus, mayResume: boolean): Promise<void> {
  const [conversations, messenger] = [new Conversations(bus), new Messenger(bus)];
  for await (const { tenant, conversation: id } of conversations.unfinished()) {
    const conversation = await conversations.load({ tenant, conversation: id });
    if (mayResume) {
      await messenger.handOff(handOffs.chatResumed, { ...conversation.ref, isOrphaned: true });
      continue;
    }
    const ending = {
      type: "message.ended",
      at: Date.now(),
      status: "failed",
      text: "",
      error: RESTORED,
    } as const;
    const open = conversation.state.filter(({ ended }) => !ended);
    const events = open.map(({ id: message }): ChatEvent => ({ ...ending, message }));
    if (!(await conversations.append(conversation, events, "restore")))
      throw new Error("Something else is writing to the log.");
  }
}
