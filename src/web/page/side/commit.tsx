import {
  chartOf,
  eventsOf,
  headline,
  type Outline,
  type Reaction,
  transitionsOn,
} from '../../../views/index.ts';
import { Hop } from '../charts/caption.tsx';
import { showMove } from '../charts/moves.ts';
import { usePage } from '../page.ts';
import { count, plain } from '../parts/format.ts';

/** One record can open a whole board of tasks. */
const MOST_ROWS = 100;

/** What the record at the playhead changed, and the shown actor's context after it. */
export function CommitPanel() {
  const { frame, address } = usePage();
  const events = eventsOf(frame.commit);
  const context = frame.world.actor(address)?.context;

  return (
    <div className="details">
      <Heading noun="move" total={frame.reactions.length} />
      <Moves />

      <Heading noun="event" total={events.length} />
      {events
        .slice(0, MOST_ROWS)
        .map(({ id, type, from, seq: _seq, time: _time, version: _version, ...rest }) => (
          <p key={id} className="prose">
            <b>{type}</b> {from}{' '}
            <code className="muted">{plain(headline(JSON.stringify(rest).slice(1, -1), 300))}</code>
          </p>
        ))}

      <h2 className="label">Context of {address}</h2>
      <pre>{context ? plain(JSON.stringify(context, null, 2)) : 'None.'}</pre>
    </div>
  );
}

/** The record's moves and stays, in order. A click on one shows it on its actor's chart. */
export function Moves() {
  const page = usePage();
  const { frame, address, charts } = page;
  const { reactions, picked } = frame;

  // The rows follow the move that is shown, a page at a time.
  const first = picked ? Math.floor(reactions.indexOf(picked) / MOST_ROWS) * MOST_ROWS : 0;

  return (
    <div className="moves">
      {reactions.slice(first, first + MOST_ROWS).map((reaction, row) => (
        <button
          key={row}
          type="button"
          aria-current={picked ? reaction === picked : reaction.address === address}
          data-stays={reaction.path === undefined}
          onClick={() => showMove(page, first + row)}
        >
          <b>{reaction.address}</b>{' '}
          <Route chart={charts[chartOf(reaction.address)]} reaction={reaction} />
        </button>
      ))}
    </div>
  );
}

function Route({ chart, reaction }: { chart: Outline | undefined; reaction: Reaction }) {
  const { event, path, route } = reaction;
  const transitions = chart && transitionsOn(chart, route);

  if (!transitions) {
    return (
      <>
        <span className="event">{event}</span> {path && `→ ${path}`}
      </>
    );
  }
  return transitions.map((transition, position) => (
    <span key={position}>
      {position > 0 && ', '}
      <Hop transition={transition} />
    </span>
  ));
}

function Heading({ noun, total }: { noun: string; total: number }) {
  return (
    <h2 className="label">
      {total > MOST_ROWS && `${MOST_ROWS} of `}
      {count(total, noun)}
    </h2>
  );
}
