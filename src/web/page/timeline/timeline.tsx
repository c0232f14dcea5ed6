import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useMemo } from 'react';
import { all, at, LEAD } from '../../../views/index.ts';
import type { CheckMark } from '../model/run-index.ts';
import { usePage } from '../page.ts';
import { IconButton } from '../parts/controls.tsx';
import { revealRow, rowsIn, useViewport } from '../parts/use-viewport.ts';
import { useWheel } from '../parts/use-wheel.ts';
import { LANE_HEIGHT, Lane, MailLines } from './lane.tsx';
import { LaneName } from './lane-name.tsx';
import { Halts, Ticks } from './ruler-marks.tsx';
import { useAxis } from './use-axis.ts';

const ZOOM_KEYS: Record<string, number> = { '+': 2, '=': 2, '-': 0.5, '0': 0 };

/** A lane for each member and one for the merge queue, with the playhead across them. */
export function Timeline() {
  const { player, runIndex, frame, length, member, choose } = usePage();
  const [scroller, viewport] = useViewport();
  const [ruler, { width }] = useViewport();
  const { axis, now, zoom, pan } = useAxis(width);

  const teammates = all(player.recording.present, 'teammate').map(({ context }) => context.name);
  const names = [LEAD, ...teammates, at.mergeQueue].join(' ');
  const lanes = useMemo(() => names.split(' '), [names]);
  const rows = rowsIn(viewport, LANE_HEIGHT, lanes.length, 1);
  const height = lanes.length * LANE_HEIGHT;

  const row = lanes.indexOf(member);
  useLayoutEffect(() => revealRow(scroller.current, row, LANE_HEIGHT), [scroller, row]);

  const xOf = (clientX: number) => clientX - (ruler.current?.getBoundingClientRect().left ?? 0);
  const onWheel = ({ clientX, deltaX, deltaY }: WheelEvent) =>
    Math.abs(deltaX) > Math.abs(deltaY)
      ? pan(deltaX)
      : zoom(0.995 ** deltaY, axis.timeAt(xOf(clientX)));
  useWheel(ruler, onWheel);
  useWheel(
    scroller,
    onWheel,
    (event) => event.ctrlKey || Math.abs(event.deltaX) > Math.abs(event.deltaY),
  );

  const scrub = ({ buttons, clientX, currentTarget, pointerId }: PointerEvent) => {
    if (buttons !== 1 || !currentTarget.hasPointerCapture(pointerId)) return;
    player.seek(axis.seqAt(xOf(clientX)));
  };
  const scrubbing = {
    onPointerMove: scrub,
    onPointerDown(event: PointerEvent) {
      // Many records share a pixel, so a mark names its own.
      const mark = (event.target as Element).closest<HTMLElement>('[data-check], [data-seq]');
      const check = mark?.dataset.check ? Number(mark.dataset.check) : undefined;

      if (!mark) {
        event.currentTarget.setPointerCapture(event.pointerId);
        scrub(event);
      } else if (check === undefined) {
        player.seek(Number(mark.dataset.seq));
      } else {
        const { seq, tasks } = runIndex.checks[check] as CheckMark;
        player.seek(seq);
        choose({ view: 'Checks', check, task: tasks[0] ?? null });
      }
    },
  };
  const onKeyDown = ({ key }: KeyboardEvent) => key in ZOOM_KEYS && zoom(ZOOM_KEYS[key] ?? 1);

  const playhead = Math.max(-10, Math.min(width + 10, axis.xAt(now)));
  const future = <div className="future" style={{ transform: `translateX(${playhead}px)` }} />;

  return (
    <section aria-label="Timeline">
      <div className="timeline-row ruler-row">
        <div className="buttons">
          <span className="grow label">Team</span>
          <IconButton icon="minus" label="Zoom the timeline out" onClick={() => zoom(0.5)} />
          <IconButton icon="plus" label="Zoom the timeline in" onClick={() => zoom(2)} />
        </div>
        <div
          ref={ruler}
          className="ruler"
          role="slider"
          tabIndex={0}
          aria-label="Commit"
          aria-valuemin={1}
          aria-valuemax={length}
          aria-valuenow={frame.seq}
          onKeyDown={onKeyDown}
          {...scrubbing}
        >
          <Ticks axis={axis} />
          <Halts axis={axis} isLabelled />
          {future}
        </div>
      </div>

      <div ref={scroller} className="timeline-row lanes">
        <ul aria-label="Team" style={{ height }}>
          {rows.map((position) => (
            <li key={position} style={{ top: position * LANE_HEIGHT, height: LANE_HEIGHT }}>
              <LaneName name={lanes[position] ?? ''} />
            </li>
          ))}
        </ul>
        <div className="tracks" style={{ height }} {...scrubbing}>
          <svg width={width} height={height} aria-hidden="true">
            <MailLines {...{ axis, runIndex, lanes }} />
            {rows.map((position) => (
              <Lane key={position} {...{ axis, runIndex, position }} lane={lanes[position] ?? ''} />
            ))}
          </svg>
          <Halts axis={axis} />
          {future}
        </div>
      </div>
    </section>
  );
}
