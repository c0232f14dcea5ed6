import { useEffect, useEffectEvent, useMemo } from 'react';
import type { TaskStatus } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { Empty, State, toneOf } from '../parts/controls.tsx';
import { number, plain } from '../parts/format.ts';
import { useViewport, type Viewport } from '../parts/use-viewport.ts';
import { arrange, layOut } from './task-layout.ts';

export function TasksView() {
  const { frame, showTask } = usePage();
  const { tasks } = frame.status;
  if (tasks.length === 0) return <Empty>The board has no tasks yet.</Empty>;

  const byState = Map.groupBy(tasks, ({ state }) => state);
  return (
    <>
      <div className="strip">
        {[...byState]
          .sort(([a], [b]) => a.localeCompare(b))
          .map(([state, group]) => (
            <NextInState key={state} group={group} onPick={showTask} />
          ))}
      </div>
      <Graph tasks={tasks} />
    </>
  );
}

function NextInState({ group, onPick }: { group: TaskStatus[]; onPick(id: string): void }) {
  const { task } = usePage();
  const next = group[(group.findIndex(({ id }) => id === task) + 1) % group.length] as TaskStatus;

  return (
    <button
      type="button"
      className="tally"
      title="Go to the next one"
      onClick={() => onPick(next.id)}
    >
      <b>{number(group.length)}</b>
      <State name={next.state} />
    </button>
  );
}

function Graph({ tasks }: { tasks: TaskStatus[] }) {
  const { task: chosen, showTask } = usePage();
  const [ref, viewport] = useViewport();

  // Tasks and prerequisites are only ever added, so their number tells one graph from another.
  const size = tasks.reduce((sum, task) => sum + 1 + task.blocked_by.length, 0);
  const layout = useMemo(() => layOut(tasks), [size]);
  const { width, height, cardOf, isInSight } = arrange(layout, viewport);

  const reveal = useEffectEvent((id: string) => {
    if (isInSight(id, 0)) return;

    const { left, top } = cardOf(id);
    ref.current?.scrollTo(left - viewport.width / 3, top - viewport.height / 3);
  });
  const isMeasured = viewport.width > 0;
  useEffect(() => {
    if (chosen && isMeasured) reveal(chosen);
  }, [chosen, isMeasured]);

  const shown = tasks.filter(({ id }) => isInSight(id, 1.5));
  const links = shown.flatMap(({ id, blocked_by }) => blocked_by.map((from) => ({ from, to: id })));
  const curves = (isChosen: boolean) =>
    links
      .filter(({ from, to }) => (from === chosen || to === chosen) === isChosen)
      .map(({ from, to }) => curve(cardOf(from), cardOf(to)))
      .join('');

  return (
    <div ref={ref} className="graph">
      <svg width={width} height={height} aria-hidden="true">
        <path d={curves(false)} />
        <path d={curves(true)} className="chosen" />
      </svg>

      {shown.map(({ id, subject, state, owner }) => (
        <button
          key={id}
          type="button"
          className="card"
          title={plain(subject)}
          aria-current={id === chosen}
          data-tone={toneOf(state)}
          style={cardOf(id)}
          onClick={() => showTask(id)}
        >
          <b>{id}</b>
          <span className="owner">{owner}</span>
          <span className="subject">{plain(subject)}</span>
          <State name={state} />
        </button>
      ))}
    </div>
  );
}

function curve(from: Viewport, to: Viewport): string {
  const [x1, y1] = [from.left + from.width, from.top + from.height / 2];
  const [x2, y2] = [to.left, to.top + to.height / 2];
  return `M${x1} ${y1}C${x1 + 28} ${y1} ${x2 - 32} ${y2} ${x2 - 4} ${y2}h3m-5 -4l5 4 -5 4`;
}
