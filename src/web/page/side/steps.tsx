import { usePage } from '../page.ts';
import { readable } from '../parts/format.ts';
import { Moves } from './commit.tsx';

/** A counterexample's inputs, in words. A search finds short ones, so all are drawn. */
export function StepsPanel() {
  const { opening, frame, player, length } = usePage();
  const steps = opening.counterexample?.labels.map((label, position) => ({
    label,
    seq: position + 1,
  }));

  return (
    <ol className="steps">
      {steps?.map(({ label, seq }) => (
        <li key={seq} ref={seq === frame.seq ? reveal : undefined}>
          <button
            type="button"
            className="row"
            aria-current={seq === frame.seq}
            data-tone={seq === length ? 'bad' : undefined}
            onClick={() => player.seek(seq)}
          >
            <span className="muted">{seq}</span>
            {readable(label)}
          </button>
          {seq === frame.seq && <Moves />}
        </li>
      ))}
    </ol>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
