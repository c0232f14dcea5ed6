import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useMemo } from 'react';
import { all, at, LEAD, stateOf, the } from '../../../views/index.ts';
import { isAskedToStop } from '../model/members.ts';
import type { CheckMark, Halt } from '../model/run-index.ts';
import { usePage } from '../page.ts';
import { IconButton, State } from '../parts/controls.tsx';
import { duration, money, number, readable } from '../parts/format.ts';
import { revealRow, rowsIn, useViewport } from '../parts/use-viewport.ts';
import { useWheel } from '../parts/use-wheel.ts';
import type { Axis } from './axis.ts';
import { LANE_HEIGHT, Lane, MailLines } from './lane.tsx';
import { STEP_MS, useAxis } from './use-axis.ts';

const HALTS = { crash: 'Its process died after', pause: 'The run paused at' };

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

function Ticks({ axis }: { axis: Axis }) {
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
function Halts({ axis, isLabelled }: { axis: Axis; isLabelled?: boolean }) {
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

/** Whose lane it is, and what they are doing at the playhead. */
function LaneName({ name }: { name: string }) {
  const { frame, length, liveness, member, showMember, showActor } = usePage();
  const { members, tip } = frame.status;
  const status = members.find((known) => known.name === name);

  if (name === at.mergeQueue) {
    const queue = the(frame.world, 'merge-queue');
    const batch = queue.context.batch.map(({ task }) => task).join(', ');

    return (
      <button type="button" className="lane-name" onClick={() => showActor(name)}>
        <b>merge queue</b>
        <State name={stateOf(queue)} />
        <span className="doing">{batch || `tip ${tip.slice(0, 8)}`}</span>
      </button>
    );
  }

  const activity = status?.waiting?.reason ?? status?.activity;
  const isCutOff = activity && liveness === 'stopped' && frame.seq === length;
  const doing =
    status && [status.task, isCutOff ? `cut off: ${activity}` : activity].filter(Boolean);
  const text = readable(doing?.join(' · ') || (status?.role ?? 'has not joined yet'));

  return (
    <button
      type="button"
      className="lane-name"
      disabled={!status}
      aria-current={name === member}
      onClick={() => showMember(name)}
    >
      <b>{name}</b>
      <span className="buttons">
        {isAskedToStop(frame.world, name) && <State name="asked to stop" tone="warn" />}
        {status && <State name={status.state} />}
      </span>
      <span className="doing" title={text}>
        {text}
      </span>
      {status && <span className="cost">{money(status.cost_usd)}</span>}
    </button>
  );
}
