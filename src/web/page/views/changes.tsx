import { useEffect, useState } from 'react';
import { messageOf } from '../../../views/index.ts';
import { rangeOf } from '../../wire.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty } from '../parts/controls.tsx';
import { count, number, readable } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';
import { type DiffLine, parseDiff } from './diff.ts';

/** A scrub passes many merges, and git is asked only for the one where it rests. */
const REST_MS = 120;

export function ChangesView() {
  const { chronicle, frame, opening } = usePage();
  const { list, whole } = chronicle.merges;
  const merged = countBy(list, frame.seq);
  const [picked, pick] = useState<number | 'whole'>();

  if (opening.counterexample) return <Empty>A counterexample has no files.</Empty>;
  if (!whole || merged === 0) {
    return <Empty>Nothing has merged into {frame.status.branch} yet.</Empty>;
  }

  // An exported file holds each merge and the whole, but not the sum of every few.
  const hasWhole = merged === list.length;
  const fallback = hasWhole ? 'whole' : merged - 1;
  const current = typeof picked === 'number' && picked < merged ? picked : fallback;

  return (
    <div className="split">
      <div className="index">
        <button
          type="button"
          className="row two-lines"
          disabled={!hasWhole}
          aria-current={current === 'whole'}
          onClick={() => pick('whole')}
        >
          <b>The whole run</b>
          <span className="muted">{count(list.length, 'merge')}</span>
        </button>
        {frame.status.tests_changed.length > 0 && (
          <section className="changed-tests" aria-label="Your tests that changed">
            <b>Your tests that changed</b>
            {frame.status.tests_changed.map((file) => (
              <div key={file}>{readable(file)}</div>
            ))}
          </section>
        )}
        <VirtualList
          label="Merges"
          items={list}
          length={merged}
          rowHeight={46}
          reveal={current === 'whole' ? -1 : current}
        >
          {({ seq, to, tasks }, position) => (
            <button
              type="button"
              className="row two-lines"
              aria-current={position === current}
              onClick={() => pick(position)}
            >
              <b>{tasks.join(', ')}</b>
              <span className="muted">
                {to.slice(0, 8)} · commit {number(seq)}
              </span>
            </button>
          )}
        </VirtualList>
      </div>
      <Diff range={rangeOf(current === 'whole' ? whole : (list[current] ?? whole))} />
    </div>
  );
}

function Diff({ range }: { range: string }) {
  const { connection } = usePage().player;
  const [loaded, setLoaded] = useState<{ range: string; lines: DiffLine[] }>();

  useEffect(() => {
    let isWanted = true;
    const timer = setTimeout(async () => {
      const patch = await connection.diff(range).catch(messageOf);
      if (isWanted) setLoaded({ range, lines: parseDiff(patch) });
    }, REST_MS);

    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [connection, range]);

  if (!loaded) return <Empty>Reading the change…</Empty>;
  if (loaded.lines.length === 0) return <Empty>No file changed.</Empty>;

  return (
    <div className="diff" aria-busy={loaded.range !== range}>
      <VirtualList key={loaded.range} label="Diff" items={loaded.lines} rowHeight={20}>
        {({ kind, text, line }) => (
          <div data-kind={kind}>
            <span className="line-number">{line}</span>
            {readable(text)}
          </div>
        )}
      </VirtualList>
    </div>
  );
}
