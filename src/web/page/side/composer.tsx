import { useState } from 'react';
import { LEAD } from '../../../views/index.ts';
import { hasGone } from '../model/members.ts';
import { usePage } from '../page.ts';
import { Draft } from '../parts/draft.tsx';
import { useCommand } from '../parts/use-command.tsx';

export function Composer() {
  const { member, player, liveness, canSteer, canTellLead, showMember } = usePage();
  const { send, tellLead, busy, refusal } = useCommand();
  // A draft keeps its reader, even if the playhead or a click then shows someone else.
  const [draft, setDraft] = useState<{ to: string; text: string }>();
  const [sentTo, setSentTo] = useState<string>();
  if (!canSteer && !canTellLead) return null;

  const isOver = liveness === 'over';
  const wanted = draft?.to ?? member;
  const isGone = hasGone(player.recording.present, wanted);

  if (isGone && !isOver && !draft) {
    return (
      <p className="composer muted">
        <span>
          {wanted} has stopped, and reads no more mail.{' '}
          {canTellLead && (
            <button type="button" className="link" onClick={() => showMember(LEAD)}>
              Write to the Lead
            </button>
          )}
        </span>
      </p>
    );
  }

  // Words for a member who has gone meanwhile are not lost: they can go to the Lead.
  const to = isGone ? LEAD : wanted;

  function submit(interrupt?: boolean) {
    if (busy || !draft?.text.trim()) return;

    const onTaken = () => {
      setDraft((now) => (now === draft ? undefined : now));
      setSentTo(to);
      if (isOver) showMember(LEAD);
    };
    if (isOver) void tellLead(draft.text, onTaken);
    else void send({ command: 'send', to, text: draft.text, interrupt }, onTaken);
  }

  const invitation = sentTo === to ? `Sent. Write to ${to} again…` : `Write to ${to}…`;
  return (
    <div className="composer">
      {refusal}
      {draft && to !== wanted && <p className="muted">{wanted} has stopped meanwhile.</p>}
      <Draft
        id="message"
        aria-label={`Message to ${to}`}
        placeholder={isOver ? 'Ask the Lead for more…' : invitation}
        value={draft?.text ?? ''}
        onText={(text) => setDraft(text ? { to: draft?.to ?? to, text } : undefined)}
        onSend={submit}
      />
      {draft && (
        <div className="buttons">
          <button type="button" className="button primary" disabled={busy} onClick={() => submit()}>
            {isOver ? 'Continue the run' : `Send to ${to}`}
          </button>
          {liveness === 'going' && (
            <button
              type="button"
              className="button"
              title="Cuts its running call or command short, so that it reads this next"
              disabled={busy}
              onClick={() => submit(true)}
            >
              Interrupt and send
            </button>
          )}
        </div>
      )}
    </div>
  );
}
