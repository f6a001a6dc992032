import type { ChatMode, ChatReply, ChatRequest } from "@reprise/contracts";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { path, post } from "../../api/http.ts";
import { useKeptState } from "../../session/kept-state.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import styles from "./chat.module.css";

/** Stands for the id of a conversation that has none yet. */
const NEW_CHAT = "";

interface ComposerProps {
  /** Without it, the message starts a conversation. */
  readonly conversation: string | undefined;
  readonly categories: readonly string[];
}

export function Composer({ conversation, categories }: ComposerProps): ReactNode {
  const [drafts = {}, keepDrafts] = useKeptState<Record<string, string>>("chat drafts");
  const text = drafts[conversation ?? NEW_CHAT] ?? "";
  const [mode, setMode] = useState<ChatMode | "">("");
  const [category, setCategory] = useState("");
  const queries = useQueryClient();
  const navigate = useNavigate();
  const sending = useMutation({
    mutationFn: (body: ChatRequest) =>
      post<ChatReply>("/v1/chat", body, {
        query: { wait: 0 },
        subject: `chat ${body.conversation ?? NEW_CHAT}`,
      }),
    async onSuccess(reply, sent) {
      // What has been typed meanwhile stays.
      const { [sent.conversation ?? NEW_CHAT]: typed = "", ...others } = drafts;
      const rest = typed.startsWith(sent.text) ? typed.slice(sent.text.length) : typed;
      keepDrafts({ ...others, [reply.conversation]: rest });
      if (sent.conversation === undefined && conversation === undefined)
        await navigate(path`/chat/${reply.conversation}`);
      await queries.invalidateQueries({ queryKey: ["chat"] });
    },
  });
  const isEmpty = text.trim() === "";
  const send = (): void => {
    if (!isEmpty && !sending.isPending)
      sending.mutate({ text, conversation, mode: mode || undefined, category: category || undefined });
  };
  const sendOnEnter = (event: KeyboardEvent): void => {
    // Enter also confirms a word in an input method.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  };
  return (
    <div className={`stack ${styles.composer}`}>
      {sending.error && sending.variables.conversation === conversation && (
        <Notice tone="danger">{sending.error.message}</Notice>
      )}
      <div className={styles.box}>
        <textarea
          aria-label="Message"
          placeholder="Ask something"
          rows={2}
          value={text}
          onChange={({ target }) => keepDrafts({ ...drafts, [conversation ?? NEW_CHAT]: target.value })}
          onKeyDown={sendOnEnter}
        />
        <div>
          <select aria-label="Mode" value={mode} onChange={({ target }) => setMode(target.value as ChatMode)}>
            <option value="">Auto mode</option>
            <option value="simple">Simple</option>
            <option value="reflexive">Reflexive</option>
          </select>
          <select aria-label="Category" value={category} onChange={({ target }) => setCategory(target.value)}>
            <option value="">No category</option>
            {categories.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <Button
            variant="primary"
            icon={ArrowUp}
            aria-label="Send"
            data-square
            disabled={isEmpty}
            isBusy={sending.isPending}
            onClick={send}
          />
        </div>
      </div>
    </div>
  );
}
