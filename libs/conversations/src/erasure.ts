// What erasing a run means for the conversation that asked for it.
import type { Bus } from "@reprise/bus";
import { RefusedError, type RunRef } from "@reprise/contracts";
import { erasureOf, Journals, unlessErased } from "@reprise/journal";
import type { Conversation } from "./conversation.ts";
import { Conversations } from "./conversations.ts";
import { currentMessage } from "./state.ts";

/** A conversation that is still in use outlives its older runs, and then only it knows that they were its own. */
async function conversationOf(bus: Bus, ref: RunRef): Promise<Conversation | undefined> {
  const { tenant, run } = ref;
  const conversations = new Conversations(bus);
  const journal = await new Journals(bus).load(ref).catch(unlessErased);
  const named = journal?.state.submission.conversation;
  if (named !== undefined) return conversations.load({ tenant, conversation: named });
  if (journal || (await erasureOf(bus.streams, ref))) return undefined;
  for await (const { id } of conversations.list(tenant)) {
    const conversation = await conversations.load({ tenant, conversation: id });
    if (conversation.events.some((event) => "run" in event && event.run === run)) return conversation;
  }
  return undefined;
}

/** A conversation holds its runs' arguments and results, and whatever a model made of them, so all of it goes. */
export async function removeConversationOf(bus: Bus, ref: RunRef): Promise<void> {
  const conversation = await conversationOf(bus, ref);
  if (!conversation) return;
  if (currentMessage(conversation.state)) {
    throw new RefusedError(
      "not_finished",
      `The run belongs to conversation ${conversation.ref.conversation}, in which a message has no reply yet.`,
    );
  }
  await new Conversations(bus).remove(conversation.ref);
}
