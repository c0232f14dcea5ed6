import { useState } from 'react';
import { headline } from '../../../views/index.ts';
import type { Mark } from '../model/chronicle.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty } from '../parts/controls.tsx';
import { number, readable } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';

export function MailPanel() {
  const { chronicle, frame, player } = usePage();
  const [picked, pick] = useState(Number.POSITIVE_INFINITY);

  const sent = countBy(chronicle.mail, frame.seq);
  const current = Math.min(picked, sent - 1);
  const letter = chronicle.mail[current];
  if (!letter) return <Empty>No mail yet.</Empty>;

  const contentOf = ({ seq, position }: Mark) =>
    player.recording.commit(seq).posted?.[position]?.letter.content ?? '';

  return (
    <>
      <VirtualList
        label="Mail"
        items={chronicle.mail}
        length={sent}
        rowHeight={46}
        reveal={current}
      >
        {(mark, position) => (
          <button
            type="button"
            className="row two-lines"
            aria-current={position === current}
            onClick={() => pick(position)}
          >
            <span>
              <b>
                {mark.from} → {mark.to}
              </b>{' '}
              <span className="muted">{mark.type}</span>
            </span>
            <span className="muted">{readable(headline(contentOf(mark)))}</span>
          </button>
        )}
      </VirtualList>

      <div className="letter">
        <button type="button" className="link" onClick={() => player.seek(letter.seq)}>
          Sent in commit {number(letter.seq)}
        </button>
        <p className="prose">{readable(contentOf(letter))}</p>
      </div>
    </>
  );
}
