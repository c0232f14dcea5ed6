import { usePage } from '../page.ts';
import { plain } from '../parts/format.ts';
import { Moves } from './commit.tsx';

/** A counterexample's inputs, in words. A search finds short ones, so all are drawn. */
export function StepsPanel() {
  const { opening, frame, player, length } = usePage();
  const { labels = [], steps: marks = [] } = opening.counterexample ?? {};
  const steps = labels.map((label, position) => ({
    ...marks[position],
    label,
    seq: position + 1,
  }));

  return (
    <ol className="steps">
      {steps.map(({ label, seq, actor, wasForced, threw }) => (
        <li key={seq} ref={seq === frame.seq ? reveal : undefined}>
          <button
            type="button"
            className="row"
            aria-current={seq === frame.seq}
            data-tone={seq === length ? 'bad' : wasForced ? 'warn' : undefined}
            onClick={() => player.seek(seq)}
          >
            <span className="muted">{seq}</span>
            {plain(label)}
          </button>
          {wasForced && (
            <p className="remark" data-tone="warn">
              The forced guard changes what {plain(actor ?? '')} does.
            </p>
          )}
          {threw && (
            <p className="remark" data-tone="bad">
              This input throws, so nothing changes.
            </p>
          )}
          {seq === frame.seq && <Moves />}
        </li>
      ))}
    </ol>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
