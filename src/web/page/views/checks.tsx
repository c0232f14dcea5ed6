import { useState } from 'react';
import { eventsOf, type RunEvent } from '../../../views/index.ts';
import type { Mark } from '../model/chronicle.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty, State } from '../parts/controls.tsx';
import { number, output, readable } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';

export function ChecksView() {
  const { chronicle, frame, player } = usePage();
  const finished = countBy(chronicle.checks, frame.seq);
  const [picked, pick] = useState(Number.POSITIVE_INFINITY);

  const current = Math.min(picked, finished - 1);
  const mark = chronicle.checks[current];
  if (!mark) {
    const { check } = frame.status;
    return (
      <Empty>
        {check
          ? 'No check has finished yet.'
          : 'This run has no check, so its result is unverified.'}
      </Empty>
    );
  }

  const checkAt = ({ seq, position }: Mark) =>
    eventsOf(player.recording.commit(seq))[position] as RunEvent<'check_finished'>;
  const check = checkAt(mark);

  return (
    <div className="split">
      <div className="index">
        <VirtualList
          label="Checks"
          items={chronicle.checks}
          length={finished}
          rowHeight={46}
          reveal={current}
        >
          {(row, position) => (
            <button
              type="button"
              className="row two-lines"
              aria-current={position === current}
              onClick={() => pick(position)}
            >
              <State name={row.passed ? 'passed' : 'failed'} />
              <span className="muted">
                {checkAt(row).commit.slice(0, 8)} · commit {number(row.seq)}
              </span>
            </button>
          )}
        </VirtualList>
      </div>
      <pre className="output">
        <b>$ {readable(check.command)}</b>
        {'\n\n'}
        {output(check.output)}
      </pre>
    </div>
  );
}
