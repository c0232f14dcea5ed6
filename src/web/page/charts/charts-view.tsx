import {
  type Address,
  at,
  chartOf,
  highlight,
  listed,
  listOf,
  pathOf,
} from '../../../views/index.ts';
import { actorIn, idOf, ROLES, type Target } from '../model/focus.ts';
import { countBy, lastBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { IconButton, toneOf } from '../parts/controls.tsx';
import { number } from '../parts/format.ts';
import { Statechart } from './statechart.tsx';

/** A longer list of names would cover the chart, so it becomes a count. */
const LONGEST_TAG = 12;

export function ChartsView() {
  const { charts, chronicle, frame, address, player } = usePage();
  const name = chartOf(address);
  const chart = charts[name];
  if (!chart) return <ActorStrip />;

  const steps = chronicle.steps.of(address);
  const taken = countBy(steps, frame.seq);
  const step = steps[taken - 1];

  // An address is used again once its actor has ended, and then the chart starts over.
  const before = steps[taken - 2]?.path;
  const isFinal = chart.states.some(({ path, type }) => path === before && type === 'final');
  const previous = isFinal ? undefined : before;

  const lit = step
    ? highlight(chart, [address, step.event ?? '', step.path], previous)
    : { states: [], edges: [] };
  const description = chart.states.find(({ path }) => path === step?.path)?.description;

  const others = frame.world.under(listed.chart(name)).filter((other) => other !== address);
  const peers = Map.groupBy(others, (other) => pathOf(frame.world.actor(other)?.value ?? ''));

  return (
    <>
      <ActorStrip />
      <Statechart
        key={name}
        svg={chart.svg}
        {...lit}
        tag={(path) => <Peers actors={peers.get(path)} />}
      />

      <div className="caption">
        <b>{address}</b>
        {step?.event && (
          <button
            type="button"
            className="event"
            title={`Go to commit ${number(step.seq)}`}
            onClick={() => player.seek(step.seq)}
          >
            {step.event} →
          </button>
        )}
        <span className="path">{step?.path ?? 'does not exist yet'}</span>
        <span className="grow muted" title={description}>
          {description || chart.description}
        </span>
      </div>
    </>
  );
}

/** The chart's other actors that are in one state, so that a chart shows the whole team. */
function Peers({ actors = [] }: { actors?: Address[] }) {
  const { showActor } = usePage();
  const [first] = actors;
  if (!first) return null;

  const names = actors.map(idOf);
  const listing = listOf(names);
  return (
    <button
      type="button"
      className="peers"
      tabIndex={-1}
      title={`Also here: ${listing}`}
      onClick={() => showActor(first)}
    >
      {listing.length <= LONGEST_TAG ? listing : `+${number(names.length)}`}
    </button>
  );
}

/** The chosen member's actors, and those that the whole team shares. */
function ActorStrip() {
  const { chronicle, frame, member, address, target, choose } = usePage();

  const own = ROLES.flatMap((role): [Address, Target][] => {
    const actor = actorIn(chronicle, frame.seq, member, role);
    return actor ? [[actor, { role }]] : [];
  });
  const shared = [at.run, at.mergeQueue].map((actor): [Address, Target] => [
    actor,
    { address: actor },
  ]);

  const chips = (actors: [Address, Target][]) =>
    actors.map(([actor, target]) => <Chip key={chartOf(actor)} actor={actor} target={target} />);
  const follows = target === 'action';

  return (
    <nav className="strip" aria-label="Actors">
      <div className="chips">
        {chips(own)}
        <hr />
        {chips(shared)}
      </div>
      <button
        type="button"
        className="button"
        aria-pressed={follows}
        title="Show whichever actor moved in each commit"
        onClick={() => choose({ member, target: follows ? { address } : 'action' })}
      >
        Follow
      </button>
      <IconButton
        icon="find"
        label="Find any actor (/)"
        onClick={() => choose({ dialog: 'find' })}
      />
    </nav>
  );
}

function Chip({ actor, target }: { actor: Address; target: Target }) {
  const { chronicle, frame, address, member, choose } = usePage();
  const step = lastBy(chronicle.steps.of(actor), frame.seq);
  const path = step?.path ?? '';
  const chart = chartOf(actor);

  return (
    <button
      type="button"
      className="chip"
      title={`${actor}: ${path}`}
      aria-current={actor === address}
      data-moved={step?.seq === frame.seq}
      onClick={() => choose({ member, target })}
    >
      <b>{chart === 'teammate' ? member : chart}</b>
      <span data-tone={toneOf(path)}>{path.split('.').at(-1)}</span>
    </button>
  );
}
