import { type Address, at, chartOf } from '../../../views/index.ts';
import { actorIn, ROLES, type Target } from '../model/focus.ts';
import { lastBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { IconButton, toneOf } from '../parts/controls.tsx';

const OVERVIEWS = { Team: 'Every member at once', Sequence: 'Who told whom what' };

/** The pictures of the whole team, the chosen member's actors, and those that the whole team shares. */
export function Strip() {
  const { runIndex, frame, member, address, target, diagram, choose } = usePage();

  const own = ROLES.flatMap((role): [Address, Target][] => {
    const actor = actorIn(runIndex, frame.seq, member, role);
    return actor ? [[actor, { role }]] : [];
  });
  const shared = [at.run, at.mergeQueue].map((actor): [Address, Target] => [
    actor,
    { address: actor },
  ]);

  const chips = (actors: [Address, Target][]) =>
    actors.map(([actor, target]) => <Chip key={chartOf(actor)} actor={actor} target={target} />);
  const follows = diagram === 'Chart' && target === 'action';

  return (
    <nav className="strip" aria-label="Actors">
      {(['Team', 'Sequence'] as const).map((name) => (
        <button
          key={name}
          type="button"
          className="button"
          aria-pressed={diagram === name}
          title={OVERVIEWS[name]}
          onClick={() => choose({ diagram: name })}
        >
          {name}
        </button>
      ))}
      <div className="chips">
        <hr />
        {chips(own)}
        <hr />
        {chips(shared)}
      </div>
      <button
        type="button"
        className="button"
        aria-pressed={follows}
        title="Show whichever actor moved in each commit"
        onClick={() =>
          choose({ diagram: 'Chart', member, target: follows ? { address } : 'action' })
        }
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
  const { runIndex, frame, address, member, diagram, choose } = usePage();
  const step = lastBy(runIndex.steps.of(actor), frame.seq);
  const path = step?.path ?? '';
  const chart = chartOf(actor);

  return (
    <button
      type="button"
      className="chip"
      title={`${actor}: ${path}`}
      aria-current={diagram === 'Chart' && actor === address}
      data-moved={step?.seq === frame.seq}
      onClick={() => choose({ diagram: 'Chart', member, target })}
    >
      <b>{chart === 'teammate' ? member : chart}</b>
      <span data-tone={toneOf(path)}>{path.split('.').at(-1)}</span>
    </button>
  );
}
