import { type Diagram, keyOf, type TransitionOutline, triggerOf } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { IconButton } from '../parts/controls.tsx';
import { count, number } from '../parts/format.ts';
import type { Lit } from './lit.ts';
import { stepMove } from './moves.ts';

const GUESS =
  'This commit does not say which transitions were taken, or they have changed since. All that fit are lit.';

interface Props {
  chart: Diagram;
  lit: Lit;
  path: string | undefined;
  onShow(state: string): void;
}

/** Names each lit transition in full, since a folded picture may hide it or its guard. */
export function Caption({ chart, lit, path, onShow }: Props) {
  const { address, frame, player } = usePage();
  const description = chart.states.find((state) => state.path === path)?.description;
  const isEarlier = lit.seq < frame.seq;
  const isNamed = path !== undefined && keyOf(lit.transitions.at(-1)?.to ?? '') === path;

  return (
    <div className="caption">
      <b>{address}</b>
      {isEarlier && (
        <button type="button" className="link" onClick={() => player.seek(lit.seq)}>
          since commit {number(lit.seq)}
        </button>
      )}
      {lit.isGuess && (
        <span className="badge" data-tone="warn" title={GUESS}>
          a guess
        </span>
      )}

      <span className="route" data-earlier={isEarlier}>
        {[...new Set(lit.transitions)].map((transition) => (
          <button
            key={transition.id}
            type="button"
            data-transition={transition.id}
            title={`Show it. Its actions: ${transition.actions.join(', ') || 'none'}`}
            onClick={() => onShow(transition.from)}
          >
            <Hop transition={transition} />
          </button>
        ))}
      </span>

      {!isNamed && <span className="path">{path ?? 'does not exist yet'}</span>}
      <span className="grow muted" title={description}>
        {description}
      </span>
      <MoveStepper />
    </div>
  );
}

export function Hop({ transition }: { transition: TransitionOutline }) {
  const { guard, to } = transition;

  return (
    <>
      <span className="event">{triggerOf(transition)}</span>
      {guard && <span className="guard"> [{guard}]</span>}
      {to !== undefined && ` → ${keyOf(to)}`}
    </>
  );
}

/** Goes through the moves of a record, and on into the next. */
export function MoveStepper() {
  const page = usePage();
  const { reactions, picked } = page.frame;

  return (
    <span className="stepper">
      <IconButton icon="back" label="The move before (p)" onClick={() => stepMove(page, -1)} />
      <span className="muted">
        {picked
          ? `${number(reactions.indexOf(picked) + 1)} of ${number(reactions.length)}`
          : count(reactions.length, 'move')}
      </span>
      <IconButton icon="forward" label="The next move (n)" onClick={() => stepMove(page, 1)} />
    </span>
  );
}
