import { at, noteOf } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { Empty, State } from '../parts/controls.tsx';
import { count, money, output, plain } from '../parts/format.ts';

/** What an author says of its work is a result only once the work is accepted. */
const RESULT_TITLES: Record<string, string> = {
  completed: 'Result',
  unchanged: 'Why it needs no change',
  undoing: 'Result',
  integrating: 'Handed in, and not yet accepted',
};

/** The task that was picked on the graph, or else the member's own. */
export function TaskPanel() {
  const { frame, runIndex, task: picked, member, showActor } = usePage();
  const { world, status } = frame;

  const own = status.members.find(({ name }) => name === member)?.task;
  const id = picked ?? own;
  const task = status.tasks.find((known) => known.id === id);
  if (!task) return <Empty>{member} has no task at this commit. Pick one under Tasks.</Empty>;

  const spec = noteOf(world, 'task', task.id);
  const wasUndone = task.state === 'cancelled' && runIndex.undone.has(task.id);
  const facts = {
    Owner: task.owner,
    Attempts: task.attempts > 0 && String(task.attempts),
    'Waits for': task.blocked_by.join(', '),
    Check: spec?.check,
    Spend: task.calls > 0 && `${money(task.cost_usd, 3)} in ${count(task.calls, 'call')}`,
    Commit: task.commit?.slice(0, 12),
    'Saved work': task.saved_work,
  };
  const texts = {
    'Why it failed': task.failure,
    Description: spec?.description,
    Plan: noteOf(world, 'plan', task.id),
    [RESULT_TITLES[task.state] ??
      (wasUndone ? 'Result, before you undid it' : 'Handed in, and not accepted')]: noteOf(
      world,
      'result',
      task.id,
    ),
    'Last trouble': !task.failure && noteOf(world, 'trouble', task.id),
  };

  return (
    <div className="details">
      <div className="buttons">
        <b>{task.id}</b>
        <State name={task.state} />
        <span className="grow" />
        <button type="button" className="link" onClick={() => showActor(at.task(task.id))}>
          Show its chart
        </button>
      </div>
      <h2>{plain(task.subject)}</h2>

      <dl className="facts">
        {Object.entries(facts).map(
          ([term, value]) =>
            value && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{plain(value)}</dd>
              </div>
            ),
        )}
      </dl>

      {Object.entries(texts).map(
        ([title, text]) =>
          text && (
            <section key={title}>
              <h3 className="label">{title}</h3>
              <p className="prose">{output(text)}</p>
            </section>
          ),
      )}
    </div>
  );
}
