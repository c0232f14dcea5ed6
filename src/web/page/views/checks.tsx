import { eventsOf, failuresIn, type RunEvent, type Status } from '../../../views/index.ts';
import type { CheckMark } from '../model/run-index.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty, SCROLLS, State } from '../parts/controls.tsx';
import { count, number, output, plain } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';

export function ChecksView() {
  const { runIndex, frame, player, check: picked, choose } = usePage();
  const { checks } = runIndex;
  const { status } = frame;
  const finished = countBy(checks, frame.seq);

  // The latest check may be of work that was turned down, and say nothing of the branch.
  const ofTheTip = checks.findLastIndex(
    ({ seq, commit, passed }) =>
      seq <= frame.seq && commit === status.tip && passed === (status.check_result !== 'red'),
  );
  const usual = ofTheTip >= 0 ? ofTheTip : finished - 1;
  const current = picked !== null && picked < finished ? picked : usual;

  const mark = checks[current];
  if (!mark) {
    return (
      <Empty>
        {status.check
          ? 'No check has finished yet.'
          : 'This run has no check, so its result is unverified.'}
      </Empty>
    );
  }

  const merges = new Map(runIndex.merges.list.map((merge) => [merge.to, merge]));
  const nameOf = ({ tasks, commit, isOfTheBase }: CheckMark) => {
    if (tasks.length > 0) return tasks.join(', ');
    if (isOfTheBase) return 'The base';
    return `The branch after ${merges.get(commit)?.tasks.join(', ') || commit.slice(0, 8)}`;
  };
  const placeOf = ({ commit, tasks }: CheckMark, { tip }: Status) => {
    const isMerged = tasks.length === 0 || (merges.get(commit)?.seq ?? Infinity) <= frame.seq;
    return commit === tip ? <State name="tip" tone="busy" /> : !isMerged && 'not merged';
  };

  return (
    <div className="split">
      <div className="index">
        <VirtualList
          label="Checks"
          items={checks}
          length={finished}
          rowHeight={46}
          reveal={current}
        >
          {(row, position) => (
            <button
              type="button"
              className="row two-lines"
              aria-current={position === current}
              title={nameOf(row)}
              onClick={() => choose({ check: position })}
            >
              <b>{nameOf(row)}</b>
              <span className="buttons muted">
                <State name={row.passed ? 'passed' : 'failed'} />
                {placeOf(row, status)}
              </span>
            </button>
          )}
        </VirtualList>
      </div>
      <Output
        key={current}
        check={eventsOf(player.recording.commit(mark.seq))[mark.position] as Check}
      />
    </div>
  );
}

/** Failures that begin within this many lines need no excerpt. */
const LINES_IN_SIGHT = 8;

type Check = RunEvent<'check_finished'>;

function Output({ check }: { check: Check }) {
  const { command, commit, seq, passed, failing = [], restored } = check;
  const text = output(check.output);
  const failures = passed ? '' : failuresIn(text);
  const [firstFailure = ''] = failures.split('\n', 1);
  const hasExcerpt = !text.split('\n', LINES_IN_SIGHT).join('\n').includes(firstFailure);

  return (
    <div className="output" {...SCROLLS}>
      <pre>
        <b>$ {plain(command)}</b>
      </pre>
      <p className="muted">
        On {commit.slice(0, 8)}, in commit {number(seq)} of the journal.
        {restored && ` Without the changes to ${plain(restored.join(', '))}.`}
      </p>

      {failing.length > 0 && (
        <>
          <h2 className="label">{count(failing.length, 'failing test')}</h2>
          <pre className="failing">{plain(failing.join('\n'))}</pre>
        </>
      )}
      {hasExcerpt && (
        <>
          <h2 className="label">Failures</h2>
          <pre>{failures}</pre>
        </>
      )}
      <h2 className="label">Output</h2>
      <pre>{text || 'None.'}</pre>
    </div>
  );
}
