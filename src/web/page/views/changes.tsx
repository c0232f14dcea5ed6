import { useEffect, useState } from 'react';
import { messageOf } from '../../../views/index.ts';
import { rangeOf } from '../../wire.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty } from '../parts/controls.tsx';
import { count, number, plain } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';
import { readFile } from './diff.ts';
import { type Change, DiffView } from './diff-view.tsx';

/** A scrub passes many merges, and git is asked only for the one where it rests. */
const REST_MS = 120;

export function ChangesView() {
  const { runIndex, frame, opening } = usePage();
  const { list, whole } = runIndex.merges;
  const merged = countBy(list, frame.seq);
  const [picked, pick] = useState<number | 'whole'>();

  // An exported file holds each merge and the whole, but not the sum of every few.
  const hasWhole = merged === list.length;
  const fallback = hasWhole ? 'whole' : merged - 1;
  const current = typeof picked === 'number' && picked < merged ? picked : fallback;
  const wanted = current === 'whole' ? whole : list[current];
  const change = useChange(opening.counterexample ? undefined : wanted);

  if (opening.counterexample) return <Empty>A counterexample has no files.</Empty>;
  if (!wanted) return <Empty>Nothing has merged into {frame.status.branch} yet.</Empty>;
  if (!change) return <Empty>Reading the change…</Empty>;

  return (
    <DiffView change={change} isStale={rangeOf(change) !== rangeOf(wanted)}>
      <button
        type="button"
        className="row single"
        disabled={!hasWhole}
        aria-current={current === 'whole'}
        onClick={() => pick('whole')}
      >
        <b className="grow">The whole run</b>
        <span className="muted">{count(list.length, 'merge')}</span>
      </button>
      <VirtualList
        label="Merges"
        items={list}
        length={merged}
        rowHeight={26}
        reveal={current === 'whole' ? -1 : current}
      >
        {({ seq, to, tasks }, position) => (
          <button
            type="button"
            className="row"
            title={`Merged in commit ${number(seq)}`}
            aria-current={position === current}
            onClick={() => pick(position)}
          >
            <span className="grow">{tasks.join(', ') || 'no task'}</span>
            <code className="muted">{to.slice(0, 7)}</code>
          </button>
        )}
      </VirtualList>
      {frame.status.tests_changed.length > 0 && (
        <section className="changed-tests" aria-label="Your tests that changed">
          <b>Your tests that changed</b>
          {frame.status.tests_changed.map((file) => (
            <div key={file}>{plain(file)}</div>
          ))}
        </section>
      )}
    </DiffView>
  );
}

/** The last change that has been read, which for a moment is not the one that is wanted. */
function useChange(wanted: { from: string; to: string } | undefined): Change | undefined {
  const { player, isLost } = usePage();
  const { from, to } = wanted ?? {};
  const [change, setChange] = useState<Change>();
  const isRead = change && !change.failure && change.from === from && change.to === to;

  useEffect(() => {
    if (!from || !to || isRead) return;

    let isWanted = true;
    const timer = setTimeout(async () => {
      const read = await player.connection
        .diff(rangeOf({ from, to }))
        .then((files) => ({ files: files.map(readFile) }))
        .catch((error) => ({ files: [], failure: messageOf(error) }));
      if (isWanted) setChange({ from, to, ...read });
    }, REST_MS);

    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [player, from, to, isRead, isLost]);

  return change;
}
