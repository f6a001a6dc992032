const TOPIC_CHARS_MAX = 500;
const PLACE = /(?<!\S)\S*[/\\@]\S+/g;

/** An intent as it is compared with others: without paths and addresses, which make any two jobs in one place sound alike. */
export function topicOf(intent: string): string {
  const start = intent.slice(0, TOPIC_CHARS_MAX).toWellFormed();
  return start.replace(PLACE, "").replace(/\s+/g, " ").trim() || start;
}
