import type { ModelListing } from "@reprise/contracts";
import { History, MessagesSquare, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useNavigate, useParams } from "react-router";
import { path, request } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { Button, IconButton } from "../../ui/controls/button.tsx";
import { Dialog } from "../../ui/dialogs/dialog.tsx";
import { FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";
import styles from "./chat.module.css";
import { Composer } from "./composer.tsx";
import { ConversationList } from "./conversation-list.tsx";
import { Exchange } from "./exchange.tsx";
import { useConversation } from "./use-conversation.ts";

function Thread({ id }: { id: string }): ReactNode {
  const conversation = useConversation(id);
  const { status, messages } = conversation.data ?? {};
  const count = messages?.length;
  useEffect(() => {
    if (status && count) scrollTo({ top: document.documentElement.scrollHeight });
  }, [status, count]);
  return (
    <Loaded query={conversation}>
      {(view) => (
        <div className={styles.thread}>
          {view.messages.map((reply) => (
            <Exchange key={reply.message} reply={reply} />
          ))}
          {conversation.isRefetchError && (
            <Notice tone="warning">This may be out of date. {conversation.error.message}</Notice>
          )}
        </div>
      )}
    </Loaded>
  );
}

function EmptyChat({ listing: { models, notice } }: { listing: ModelListing }): ReactNode {
  if (models.length === 0)
    return (
      <Empty icon={MessagesSquare} title="Chat needs a model">
        {notice}
      </Empty>
    );
  return (
    <Empty icon={MessagesSquare} title="Ask your own models">
      They can call your tools. Each call is an ordinary run, so policy and approvals apply. Answering:{" "}
      {models.map(({ name }) => name).join(", ")}.
    </Empty>
  );
}

function Actions({ id }: { id: string | undefined }): ReactNode {
  const [dialog, setDialog] = useState<"history" | "delete">();
  const navigate = useNavigate();
  const close = (): void => setDialog(undefined);
  const remove = async (): Promise<void> => {
    await request("DELETE", path`/v1/chat/${id ?? ""}`);
    await navigate("/chat", { replace: true });
  };
  return (
    <>
      <Button icon={Plus} disabled={id === undefined} onClick={() => navigate("/chat")}>
        New chat
      </Button>
      <span className={styles.narrowOnly}>
        <Button icon={History} onClick={() => setDialog("history")}>
          Earlier
        </Button>
      </span>
      {id !== undefined && (
        <IconButton icon={Trash2} label="Delete this conversation" onClick={() => setDialog("delete")} />
      )}
      {dialog === "history" && (
        <Dialog title="Conversations" onClose={close}>
          <ConversationList onChoose={close} />
        </Dialog>
      )}
      {dialog === "delete" && (
        <FormDialog
          title="Delete this conversation?"
          submitLabel="Delete"
          isDangerous
          invalidates={["chat", "list"]}
          onSubmit={remove}
          onClose={close}
        >
          <p>Its messages cannot be restored. The runs that it made stay.</p>
        </FormDialog>
      )}
    </>
  );
}

export function ChatPage(): ReactNode {
  const { id } = useParams();
  const models = useGet<ModelListing>("models", "/v1/models");
  return (
    <Page title="Chat" actions={<Actions id={id} />}>
      <div className={styles.chat}>
        <Card isFlush className={styles.history}>
          <ConversationList />
        </Card>
        <Card isFlush>
          <Loaded query={models}>
            {(listing) => (
              <>
                {id === undefined ? <EmptyChat listing={listing} /> : <Thread key={id} id={id} />}
                {listing.models.length > 0 && <Composer conversation={id} categories={listing.categories} />}
              </>
            )}
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}
