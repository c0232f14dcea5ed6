import { memo } from 'react';
import { at, headline } from '../../../views/index.ts';
import { ACTIVITIES, type RunIndex } from '../model/run-index.ts';
import type { Axis } from './axis.ts';

export const LANE_HEIGHT = 40;

/** The top line of five. Each activity is drawn in its own space between them. */
const TOP = 15.5;
const SPACE = 5;
const LETTER_WIDTH = 6.2;

interface Props {
  axis: Axis;
  runIndex: RunIndex;
}

export const Lane = memo((props: Props & { lane: string; position: number }) => {
  const { axis, runIndex, lane, position } = props;
  const bars = axis.bars(runIndex.activities.of(lane));
  const lines = [0, 1, 2, 3, 4].map((line) => `M0 ${TOP + line * SPACE}H${axis.width}`);

  return (
    <g transform={`translate(0 ${position * LANE_HEIGHT})`} data-lane={lane}>
      {axis.bars(runIndex.assignments.of(lane)).map(({ value, x, width }) => {
        const letters = Math.floor((width - 8) / LETTER_WIDTH);
        return (
          <g key={`${value} ${x}`} className="task-band">
            <rect x={x} y={2} width={Math.max(1, width - 1)} height={TOP + 4 * SPACE - 1} rx={3} />
            {letters >= Math.min(4, value.length) && (
              <text x={x + 5} y={12}>
                {headline(value, letters)}
              </text>
            )}
          </g>
        );
      })}

      <path className="rules" d={lines.join('')} />

      {ACTIVITIES.map((activity, space) => (
        <path
          key={activity}
          className="activity"
          data-activity={activity}
          d={bars
            .filter(({ value }) => value === activity)
            .map(
              ({ x, width }) =>
                `M${x.toFixed(1)} ${TOP + (space + 0.5) * SPACE}h${width.toFixed(1)}`,
            )
            .join('')}
        />
      ))}

      {lane === at.mergeQueue && <Verdicts axis={axis} runIndex={runIndex} />}
    </g>
  );
});

/** Red checks are thinned apart from green ones, so that a crowd of green cannot hide one. */
function Verdicts({ axis, runIndex }: Props) {
  return [true, false].flatMap((passed) => {
    const checks = runIndex.checks.filter((check) => check.passed === passed);
    const sign = passed ? 'M-3.5 0l2.5 2.5 4.5-5.5' : 'M-3 -3l6 6m0 -6l-6 6';

    return axis.marks(checks, 10).map((check) => (
      <g
        key={`${check.seq} ${check.position}`}
        className="verdict"
        data-tone={passed ? 'good' : 'bad'}
        data-check={runIndex.checks.indexOf(check)}
        transform={`translate(${axis.xOf(check.seq)} 8)`}
      >
        <title>{`A check ${passed ? 'passed' : 'failed'}: ${check.tasks.join(', ') || 'the branch'}`}</title>
        <rect x={-6} y={-8} width={12} height={16} />
        <path d={sign} />
      </g>
    ));
  });
}

/** Mail that somebody wrote is drawn apart from what the runtime sends on their behalf. */
const ROUTINE = [
  'result',
  'base_checked',
  'idle_notification',
  'shutdown_request',
  'shutdown_response',
];

export const MailLines = memo(({ axis, runIndex, lanes }: Props & { lanes: string[] }) => {
  const yOf = (name: string) => {
    const position = lanes.indexOf(name);
    // The user and the runtime have no lane, so their mail comes from above.
    return position < 0 ? 0 : position * LANE_HEIGHT + TOP + 2 * SPACE;
  };

  return [true, false].map((isRoutine) => {
    const letters = runIndex.mail.filter(
      ({ type, to }) => ROUTINE.includes(type) === isRoutine && lanes.includes(to),
    );

    const arrows = axis.marks(letters, 12).map(({ seq, from, to }) => {
      const [x, start, end] = [Math.round(axis.xOf(seq)) + 0.5, yOf(from), yOf(to)];
      const back = end > start ? -5 : 5;
      return `M${x - 2} ${start}h4m-2 0V${end}m-3 ${back}l3 ${-back}l3 ${back}`;
    });

    return (
      <path key={String(isRoutine)} className="mail" data-routine={isRoutine} d={arrows.join('')} />
    );
  });
});
