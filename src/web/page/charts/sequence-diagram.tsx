import { useLayoutEffect, useMemo, useState } from 'react';
import { type Exchange, FIRST_PARTICIPANTS, labelOf } from '../../../views/index.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { number } from '../parts/format.ts';
import { revealRow, rowsIn, useViewport } from '../parts/use-viewport.ts';

const ROW = 34;
const NARROWEST_COLUMN = 84;
/** A label may be wider than its arrow, up to this. */
const LABEL_WIDTH = 440;
const MARGIN = 8;

/** Who told whom what, downwards. What comes after the playhead is faint. */
export function SequenceDiagram() {
  const { player, frame, task: picked } = usePage();
  const [task, setTask] = useState(picked);
  const [ref, viewport] = useViewport();

  // The list only grows, so its length says whether it has changed.
  const all = player.recording.exchanges;
  const { exchanges, names, tasks } = useMemo(() => {
    const exchanges = task === null ? all : all.filter(({ tasks }) => tasks.includes(task));
    const ends = exchanges.flatMap(({ from, to = from }) => [from, to]);
    const tasks = new Set([...all.flatMap(({ tasks }) => tasks), ...(task === null ? [] : [task])]);

    return {
      exchanges,
      names: [...new Set([...FIRST_PARTICIPANTS, ...ends])],
      tasks: [...tasks].map((id) => <option key={id}>{id}</option>),
    };
  }, [all, all.length, task]);

  const column = Math.max(NARROWEST_COLUMN, viewport.width / names.length);
  const width = column * names.length;
  const centreOf = (name: string) => (names.indexOf(name) + 0.5) * column;

  // The names lie over the top row, so the list has a spare row there.
  const latest = countBy(exchanges, frame.seq);
  useLayoutEffect(() => {
    for (const row of [Math.max(0, latest - 2), latest + 1]) revealRow(ref.current, row, ROW);
  }, [ref, latest, task]);

  return (
    <>
      <div ref={ref} className="sequence">
        <div className="lifelines" style={{ width, height: (exchanges.length + 2) * ROW }}>
          <header style={{ height: ROW }}>
            {names.map((name) => (
              <b key={name} title={name}>
                {name}
              </b>
            ))}
          </header>
          {names.map((name) => (
            <i key={name} style={{ left: centreOf(name) }} />
          ))}

          <ol aria-label="Who told whom what">
            {rowsIn(viewport, ROW, exchanges.length).map((row) => (
              <li key={row} style={{ top: (row + 1) * ROW, height: ROW }}>
                <Arrow exchange={exchanges[row] as Exchange} centreOf={centreOf} width={width} />
              </li>
            ))}
          </ol>
        </div>
      </div>

      <div className="caption">
        <select
          aria-label="Task"
          value={task ?? ''}
          onChange={({ target }) => setTask(target.value || null)}
        >
          <option value="">The whole run</option>
          {tasks}
        </select>
        <span className="grow muted">
          Solid arrows are mail. Dashed ones are requests, answers and what the runtime says.
        </span>
      </div>
    </>
  );
}

interface ArrowProps {
  exchange: Exchange;
  centreOf(name: string): number;
  width: number;
}

function Arrow({ exchange, centreOf, width }: ArrowProps) {
  const { frame, player } = usePage();
  const { seq, from, to, kind, text, isMail } = exchange;

  const [start, end] = [centreOf(from), centreOf(to ?? from)];
  const [left, length] = [Math.min(start, end), Math.abs(end - start)];

  // A label begins at its arrow's left end, or ends at its right end if that leaves more room.
  const isLeft = width - left >= Math.min(LABEL_WIDTH, left + length);
  const room = (isLeft ? width - left : left + length) - 2 * MARGIN;
  const place = isLeft ? { left: left + MARGIN } : { right: width - left - length + MARGIN };

  return (
    <button
      type="button"
      className="exchange"
      data-when={seq === frame.seq ? 'now' : seq < frame.seq ? 'past' : 'future'}
      aria-label={`${from}${to ? ` to ${to}` : ''}, ${labelOf(exchange)}`}
      title={`${labelOf(exchange)}\nGo to commit ${number(seq)}`}
      onClick={() => player.seek(seq)}
    >
      <span
        className="told"
        data-mail={isMail}
        data-points={to === undefined ? 'nowhere' : end > start ? 'right' : 'left'}
        style={{ left, width: length }}
      />
      <span
        className="words"
        data-note={to === undefined}
        style={{ ...place, maxWidth: Math.min(room, Math.max(LABEL_WIDTH, length - 2 * MARGIN)) }}
      >
        <b>{kind}</b> {text}
      </span>
    </button>
  );
}
