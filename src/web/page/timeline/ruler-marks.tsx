import type { Halt } from '../model/run-index.ts';
import { usePage } from '../page.ts';
import { duration, number } from '../parts/format.ts';
import type { Axis } from './axis.ts';
import { STEP_MS } from './use-axis.ts';

const HALTS = { crash: 'Its process died after', pause: 'The run paused at' };

export function Ticks({ axis }: { axis: Axis }) {
  const { counterexample } = usePage().opening;
  const ticks = axis.ticks().filter((time) => axis.xAt(time) < axis.width - 44);
  const inTenths = ticks.some((time) => time % 1000 !== 0);

  return ticks
    .filter((time) => !counterexample || time % STEP_MS === 0)
    .map((time) => (
      <span key={time} className="tick" style={{ left: axis.xAt(time) }}>
        {counterexample ? number(time / STEP_MS + 1) : duration(time, inTenths)}
      </span>
    ));
}

/** Where the run stood still. That takes no running time, so each is a line. */
export function Halts({ axis, isLabelled }: { axis: Axis; isLabelled?: boolean }) {
  const { runIndex, length, liveness } = usePage();
  const halts: Halt[] =
    liveness === 'stopped' ? [...runIndex.halts, { seq: length, cause: 'crash' }] : runIndex.halts;

  return (['pause', 'crash'] as const).flatMap((cause) =>
    axis
      .marks(
        halts.filter((halt) => halt.cause === cause),
        4,
      )
      .map(({ seq }) => (
        <span
          key={`${cause} ${seq}`}
          className="halt"
          data-tone={cause === 'crash' ? 'bad' : 'warn'}
          data-at-start={axis.xOf(seq) < 50}
          style={{ left: axis.xOf(seq) }}
        >
          {isLabelled && (
            <b data-seq={seq} title={`${HALTS[cause]} commit ${number(seq)}`}>
              {cause}
            </b>
          )}
        </span>
      )),
  );
}
