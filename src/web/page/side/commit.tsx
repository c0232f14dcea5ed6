import { eventsOf, headline } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { count, readable } from '../parts/format.ts';

/** One record can open a whole board of tasks. */
const MOST_ROWS = 100;

/** What the record at the playhead changed, and the shown actor's context after it. */
export function CommitPanel() {
  const { frame, address } = usePage();
  const events = eventsOf(frame.commit);
  const context = frame.world.actor(address)?.context;

  return (
    <div className="details">
      <Heading noun="transition" total={frame.commit.moves?.length ?? 0} />
      <Moves />

      <Heading noun="event" total={events.length} />
      {events
        .slice(0, MOST_ROWS)
        .map(({ id, type, from, seq: _seq, time: _time, version: _version, ...rest }) => (
          <p key={id} className="prose">
            <b>{type}</b> {from}{' '}
            <code className="muted">
              {readable(headline(JSON.stringify(rest).slice(1, -1), 300))}
            </code>
          </p>
        ))}

      <h2 className="label">Context of {address}</h2>
      <pre>{context ? readable(JSON.stringify(context, null, 2)) : 'None.'}</pre>
    </div>
  );
}

/** The record's transitions, in order. Each leads to its actor's chart. */
export function Moves() {
  const { frame, address, showActor } = usePage();

  return (
    <div className="moves">
      {frame.commit.moves?.slice(0, MOST_ROWS).map(([actor, event, path], position) => (
        <button
          key={position}
          type="button"
          aria-current={actor === address}
          onClick={() => showActor(actor)}
        >
          <b>{actor}</b> <span className="event">{event} →</span> {path}
        </button>
      ))}
    </div>
  );
}

function Heading({ noun, total }: { noun: string; total: number }) {
  return (
    <h2 className="label">
      {total > MOST_ROWS && `The first ${MOST_ROWS} of `}
      {count(total, noun)}
    </h2>
  );
}
