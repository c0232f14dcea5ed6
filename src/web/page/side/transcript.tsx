import { useLayoutEffect, useRef, useState } from 'react';
import { chartOf } from '../../../views/index.ts';
import { attemptAt, idOf } from '../model/focus.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty } from '../parts/controls.tsx';
import { count, plain } from '../parts/format.ts';
import { useViewport } from '../parts/use-viewport.ts';
import { TranscriptEntry } from './entry.tsx';

/** Entries have no fixed height, so a transcript shows its end and grows on request. */
const PAGE = 30;
/** How many entries are added below the one that is being read. */
const AHEAD = 300;

export function TranscriptPanel() {
  const { runIndex, frame, member, address, task, showMember } = usePage();

  if (task === null) {
    // A subagent has no lane, so its transcript goes with its charts.
    const agent = ['turn', 'subagent'].includes(chartOf(address)) ? idOf(address) : member;
    return <Transcript key={agent} agent={agent} first={1} last={frame.seq} />;
  }

  const attempt = attemptAt(runIndex, frame.seq, task);
  if (!attempt) return <Empty>Nobody has taken {task} at this commit.</Empty>;

  return (
    <>
      <p className="scope buttons">
        <span className="grow">
          <b>{attempt.member}</b> on <b>{task}</b>
        </span>
        <button type="button" className="link" onClick={() => showMember(attempt.member)}>
          Show all its work
        </button>
      </p>
      <Transcript key={`${task} ${attempt.first}`} agent={attempt.member} {...attempt} />
    </>
  );
}

/** It follows its end, until the reader scrolls, opens or selects something. Then nothing moves. */
function Transcript({ agent, first, last }: { agent: string; first: number; last: number }) {
  const { runIndex, frame, mode, member, player, choose } = usePage();
  const [scroller, { height }] = useViewport();
  const [held, setHeld] = useState<{ start: number; end: number }>();

  // Moving the playhead by hand lets go.
  const [seen, setSeen] = useState({ seq: frame.seq, mode });
  if (seen.seq !== frame.seq || seen.mode !== mode) {
    setSeen({ seq: frame.seq, mode });
    const isByHand = [mode, seen.mode].includes('paused') && frame.seq !== seen.seq;
    if (isByHand || frame.seq < seen.seq) setHeld(undefined);
  }

  const marks = runIndex.entries.of(agent);
  const [earliest, latest] = [countBy(marks, first - 1), countBy(marks, last)];
  const start = held?.start ?? Math.max(earliest, latest - PAGE);
  const end = Math.min(latest, (held?.end ?? latest) + AHEAD);
  const unread = last === frame.seq ? frame.world.inbox(agent).letters : [];
  const queued = unread.filter(({ from }) => from === 'user');

  /** Where the page itself last put the scroll, and how far from the end it must stay. */
  const place = useRef<{ top: number; fromEnd?: number }>({ top: 0 });
  useLayoutEffect(() => {
    const element = scroller.current;
    const { fromEnd } = place.current;
    if (!element || (held && fromEnd === undefined)) return;

    // The reader may have scrolled up since the last frame, before its event has come.
    if (!held && element.scrollTop < Math.min(place.current.top, lowest(element)) - 1)
      return hold();

    element.scrollTop = element.scrollHeight - (fromEnd ?? 0);
    place.current = { top: element.scrollTop };
  }, [held, start, end, queued.length, height]);

  function hold(from = start) {
    setHeld({ start: from, end: held?.end ?? end });
    choose({ member });
  }

  function follow() {
    place.current = { top: 0 };
    setHeld(undefined);
  }

  function onScroll({ currentTarget: element }: React.UIEvent<HTMLElement>) {
    if (element.scrollTop === place.current.top) return;

    const isAtEnd = element.scrollTop >= lowest(element) - 2 && end === latest;
    if (isAtEnd && held && element.scrollTop > place.current.top) follow();
    else if (!isAtEnd && !held) hold();
    place.current = { top: element.scrollTop };
  }

  function showEarlier() {
    const { scrollHeight = 0, scrollTop = 0 } = scroller.current ?? {};
    place.current.fromEnd = scrollHeight - scrollTop;
    hold(Math.max(earliest, start - 4 * PAGE));
  }

  return (
    <>
      <div
        ref={scroller}
        className="transcript"
        role="log"
        onScroll={onScroll}
        onPointerDown={() => hold()}
        onFocus={() => hold()}
      >
        {latest === earliest && <Empty>{agent} has been told nothing yet.</Empty>}
        {start > earliest && (
          <button type="button" className="button" onClick={showEarlier}>
            Show earlier ({count(start - earliest, 'more item')})
          </button>
        )}
        {marks.slice(start, end).map((mark) => (
          <TranscriptEntry
            key={`${mark.seq} ${mark.position}`}
            mark={mark}
            agent={agent}
            recording={player.recording}
          />
        ))}
        {queued.map(({ id, content }) => (
          <div key={id} className="told" data-kind="queued">
            <span className="label">your message, not read yet</span>
            <p className="prose">{plain(content)}</p>
          </div>
        ))}
      </div>
      {held && latest > held.end && (
        <button type="button" className="button primary newer" onClick={follow}>
          {count(latest - held.end, 'new item')} ↓
        </button>
      )}
    </>
  );
}

function lowest({ scrollHeight, clientHeight }: HTMLElement): number {
  return scrollHeight - clientHeight;
}
