import { useState } from 'react';
import { LEAD } from '../../../views/index.ts';
import { hasGone, isAskedToStop } from '../model/members.ts';
import { usePage } from '../page.ts';
import { useCommand } from '../parts/use-command.tsx';
import { Dialog } from './dialog.tsx';

export function StopQuestion() {
  const page = usePage();
  // The team moves on behind the dialog, and the button must keep its meaning.
  const [member] = useState(page.member);
  const { send, busy, refusal } = useCommand();
  const { present } = page.player.recording;

  const close = () => page.choose({ dialog: null });
  const stop = (name?: string) => send({ command: 'stop', name }, close);

  return (
    <Dialog title="Stop">
      <p>
        A teammate that stops saves its work and returns its task to the board. Stopping the whole
        team finishes the run.
      </p>
      {isAskedToStop(present, member) && <p>{member} has already been asked to stop.</p>}
      {refusal}
      <div className="buttons">
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        {member !== LEAD && !hasGone(present, member) && (
          <button type="button" className="button" disabled={busy} onClick={() => stop(member)}>
            Stop {member}
          </button>
        )}
        <button type="button" className="button danger" disabled={busy} onClick={() => stop()}>
          Stop the whole team
        </button>
      </div>
    </Dialog>
  );
}
