import type { Stored } from "@reprise/bus";
import type { ChatEvent, ConversationRef } from "@reprise/contracts";
import { decodeBatch } from "./batch.ts";
import { type ConversationState, evolveConversation } from "./state.ts";

/** What has been read of one conversation. One that does not exist has no events. */
export class Conversation {
  readonly ref: ConversationRef;
  readonly events: ChatEvent[] = [];
  state: ConversationState = [];
  sequence = 0;
  driver = "";

  constructor({ tenant, conversation }: ConversationRef) {
    this.ref = { tenant, conversation };
  }

  absorb({ sequence, payload }: Stored): void {
    if (sequence <= this.sequence) return;
    const { driver, events } = decodeBatch(payload);
    this.events.push(...events);
    this.state = events.reduce(evolveConversation, this.state);
    this.sequence = sequence;
    this.driver = driver;
  }
}
