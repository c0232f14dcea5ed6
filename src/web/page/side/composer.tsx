import { type KeyboardEvent, useState } from 'react';
import { usePage } from '../page.ts';
import { useCommand } from '../parts/use-command.tsx';

export function Composer() {
  const { member } = usePage();
  const { send, busy, refusal } = useCommand();
  // A draft keeps its reader, even if the playhead or a click then shows someone else.
  const [draft, setDraft] = useState<{ to: string; text: string }>();
  const [sentTo, setSentTo] = useState<string>();
  const to = draft?.to ?? member;

  function submit(interrupt?: boolean) {
    if (busy || !draft?.text.trim()) return;

    void send({ command: 'send', ...draft, interrupt }, () => {
      setDraft((now) => (now === draft ? undefined : now));
      setSentTo(to);
    });
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.key === 'Escape') event.currentTarget.blur();
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;

    event.preventDefault();
    submit();
  }

  return (
    <div className="composer">
      {refusal}
      <textarea
        id="message"
        rows={1}
        aria-label={`Message to ${to}`}
        placeholder={sentTo === to ? `Sent. Write to ${to} again…` : `Write to ${to}…`}
        value={draft?.text ?? ''}
        onKeyDown={onKeyDown}
        onChange={({ target }) => setDraft(target.value ? { to, text: target.value } : undefined)}
      />
      {draft && (
        <div className="buttons">
          <button type="button" className="button primary" disabled={busy} onClick={() => submit()}>
            Send to {to}
          </button>
          <button
            type="button"
            className="button"
            title="Cuts its running call or command short, so that it reads this next"
            disabled={busy}
            onClick={() => submit(true)}
          >
            Interrupt and send
          </button>
        </div>
      )}
    </div>
  );
}
