import { useEffect, useRef, useState } from 'react';
import { headline, revealed } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { Draft } from '../parts/draft.tsx';
import { useCommand } from '../parts/use-command.tsx';
import type { DiffFile, DiffLine } from './diff.ts';

/** A line of the change between two commits. */
export interface Spot {
  from: string;
  to: string;
  file: DiffFile;
  line: DiffLine;
}

function placeOf({ from, to, file, line }: Spot): string {
  return line.after
    ? `${file.path}:${line.after} at ${to.slice(0, 8)}`
    : `${file.renamedFrom ?? file.path}:${line.before} at ${from.slice(0, 8)}, which was removed`;
}

export function Comment({ spot, onClose }: { spot: Spot; onClose(): void }) {
  const { liveness } = usePage();
  const { tellLead, busy, refusal } = useCommand();
  const [text, setText] = useState('');
  const [sent, setSent] = useState<Spot>();

  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), [spot]);

  function submit() {
    if (busy || !text.trim()) return;

    // The line is the team's text, so it is quoted, and cannot pass for the user's words.
    const quote = JSON.stringify(headline(spot.line.text, 300));
    void tellLead(`A comment on ${placeOf(spot)}. The line reads ${quote}.\n\n${text}`, () => {
      setText('');
      setSent(spot);
    });
  }

  if (sent === spot) {
    return (
      <p className="composer muted" role="status">
        Your comment on {revealed(placeOf(spot))} went to the Lead.
      </p>
    );
  }

  return (
    <div className="composer">
      <code>{revealed(placeOf(spot))}</code>
      {refusal}
      <Draft
        ref={box}
        aria-label="Comment"
        placeholder="What should change here?"
        value={text}
        onText={setText}
        onSend={submit}
      />
      <div className="buttons">
        <button type="button" className="button primary" disabled={busy} onClick={submit}>
          {liveness === 'over' ? 'Continue the run with this' : 'Send to the Lead'}
        </button>
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </div>
  );
}
