import { useState } from 'react';
import { headline } from '../../../views/index.ts';
import { fateOf, type LetterMark } from '../model/mail-log.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty, State } from '../parts/controls.tsx';
import { number, plain } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';

export function MailPanel() {
  const { runIndex, frame, player } = usePage();
  const [picked, pick] = useState(Number.POSITIVE_INFINITY);

  const sent = countBy(runIndex.mail, frame.seq);
  const current = Math.min(picked, sent - 1);
  const letter = runIndex.mail[current];
  if (!letter) return <Empty>No mail yet.</Empty>;

  const contentOf = ({ seq, position }: LetterMark) =>
    player.recording.commit(seq).posted?.[position]?.letter.content ?? '';

  return (
    <>
      <VirtualList label="Mail" items={runIndex.mail} length={sent} rowHeight={46} reveal={current}>
        {(mark, position) => (
          <button
            type="button"
            className="row two-lines"
            aria-current={position === current}
            onClick={() => pick(position)}
          >
            <span className="buttons">
              <b>
                {mark.from} → {mark.to}
              </b>
              <span className="grow muted">{mark.type}</span>
              <Fate letter={mark} />
            </span>
            <span className="muted">{plain(headline(contentOf(mark)))}</span>
          </button>
        )}
      </VirtualList>

      <div className="letter">
        <button type="button" className="link" onClick={() => player.seek(letter.seq)}>
          Sent in commit {number(letter.seq)}
        </button>
        <span className="muted"> · {wordsOn(letter, fateOf(letter, frame))}</span>
        <p className="prose">{plain(contentOf(letter))}</p>
      </div>
    </>
  );
}

function wordsOn({ to, left }: LetterMark, fate: ReturnType<typeof fateOf>): string {
  if (fate === 'read') return `read in commit ${number(left?.seq ?? 0)}`;
  return fate === 'dead' ? `${to} stopped, and never read it` : `${to} has not read it yet`;
}

function Fate({ letter }: { letter: LetterMark }) {
  const fate = fateOf(letter, usePage().frame);
  // A notice that nobody read is no loss.
  const isWritten = letter.type === 'message' || letter.type === 'broadcast';
  const tones = { queued: 'warn', read: 'quiet', dead: 'bad' };

  return <State name={fate} tone={isWritten ? tones[fate] : 'quiet'} />;
}
