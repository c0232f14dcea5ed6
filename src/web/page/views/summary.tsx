import type { ReactNode } from 'react';
import {
  type Cap,
  capsOf,
  failuresIn,
  headline,
  isDone,
  listOf,
  type Status,
} from '../../../views/index.ts';
import { RunState } from '../header.tsx';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Message, State } from '../parts/controls.tsx';
import { count, duration, money, number, output, plain } from '../parts/format.ts';
import { cautionsOf, checkWords, nextCommands, standingWords, unfinishedOf } from './outcome.ts';

/** A board can have thousands. The Tasks view has them all. */
const MOST_TASKS = 30;
const MOST_REQUESTS = 10;

/** What a person who was away needs to know first. */
export function SummaryView() {
  const { frame, length, liveness, runIndex, choose } = usePage();
  const { status } = frame;
  const standing = frame.seq === length ? liveness : 'going';
  const completed = status.tasks.filter(isDone).length;
  const crashes = runIndex.halts.filter(({ seq, cause }) => cause === 'crash' && seq < frame.seq);
  const cautions = cautionsOf(
    status,
    runIndex.remarks.slice(0, countBy(runIndex.remarks, frame.seq)),
  );

  return (
    <div className="summary">
      <header>
        <h2>
          <RunState /> {standingWords(status, standing)}
        </h2>
        <p className="muted">
          {number(completed)} of {count(status.tasks.length, 'task')} completed in{' '}
          {duration(frame.commit.clock)}
          {crashes.length > 0 &&
            `, and taken up again after ${crashes.length === 1 ? 'a crash' : `${crashes.length} crashes`}`}
          . <Message text={checkWords(status)} />
        </p>
      </header>

      <div className="account">
        {status.summary && (
          <Part title="The Lead's last words">
            <blockquote className="prose">{plain(status.summary)}</blockquote>
          </Part>
        )}
        <Unfinished status={status} />
        {status.tests_changed.length > 0 && (
          <Part title="Your tests that changed">
            <button type="button" className="link" onClick={() => choose({ view: 'Changes' })}>
              {plain(listOf(status.tests_changed, Number.POSITIVE_INFINITY))}
            </button>
          </Part>
        )}
        {cautions.map(([title, text]) => (
          <Part key={title} title={title}>
            <p className="prose">{plain(text)}</p>
          </Part>
        ))}
        <Part title="The goal">
          <p className="prose muted">{plain(headline(status.goal, 2_000))}</p>
        </Part>
        <LaterRequests />
      </div>

      <div className="account">
        <Part title="Next">
          {nextCommands(frame, standing).map(([command, does]) => (
            <p key={command} className="command">
              <code>{plain(command)}</code>
              <span className="muted">{does}</span>
            </p>
          ))}
        </Part>
        <Part title="Cost and caps">
          {capsOf(frame.world).map((cap) => (
            <Gauge key={`${cap.name} ${cap.members}`} cap={cap} />
          ))}
        </Part>
      </div>
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <h3 className="label">{title}</h3>
      {children}
    </section>
  );
}

/** The user's messages to the Lead, from `continue`, `send` or a comment. The goal is no letter. */
function LaterRequests() {
  const { runIndex, frame, player } = usePage();
  const requests = runIndex.requests.slice(0, countBy(runIndex.requests, frame.seq));
  if (requests.length === 0) return null;

  return (
    <Part title="What you asked later">
      {requests.length > MOST_REQUESTS && (
        <p className="muted">{number(requests.length - MOST_REQUESTS)} earlier, under Mail.</p>
      )}
      {requests.slice(-MOST_REQUESTS).map(({ seq, position }) => (
        <p key={`${seq} ${position}`} className="prose muted">
          {plain(
            headline(player.recording.commit(seq).posted?.[position]?.letter.content ?? '', 2_000),
          )}
        </p>
      ))}
    </Part>
  );
}

function Unfinished({ status }: { status: Status }) {
  const { showTask, runIndex } = usePage();
  const tasks = unfinishedOf(status, runIndex.undone);
  if (tasks.length === 0) return null;

  return (
    <Part title="Not completed">
      {tasks.slice(0, MOST_TASKS).map(({ id, subject, state, why }) => (
        <button key={id} type="button" className="unfinished" onClick={() => showTask(id)}>
          <span className="buttons">
            <State name={state} />
            <b>{id}</b>
            <span className="grow muted">{plain(subject)}</span>
          </span>
          <Why text={output(why)} />
        </button>
      ))}
      {tasks.length > MOST_TASKS && (
        <p className="muted">And {number(tasks.length - MOST_TASKS)} more, under Tasks.</p>
      )}
    </Part>
  );
}

/** A reason may end in a whole check's output, of which only the first failure says much. */
function Why({ text }: { text: string }) {
  const [first = '', ...rest] = text.trim().split('\n');
  const [failure] = failuresIn(rest.join('\n')).split('\n', 1);

  return (
    <>
      <span>
        <Message text={headline(first, 300)} />
      </span>
      {failure && <code className="muted">{failure}</code>}
    </>
  );
}

const GAUGES: Record<Cap['name'], [string, (value: number) => string]> = {
  budget: ['Budget', money],
  team_budget: ['Team', money],
  tokens: ['Tokens', number],
  turns: ['Prompts', number],
  timeout: ['Running time', duration],
};

function Gauge({ cap: { name, members, used, limit } }: { cap: Cap }) {
  const [label, format] = GAUGES[name];
  const isReached = usePage().frame.status.pause?.reason === name;

  return (
    <div className="gauge" data-tone={isReached ? 'warn' : 'busy'}>
      <span className="grow">
        {label} {members && <span className="muted">{listOf(members, 3)}</span>}
      </span>
      <span>
        <b>{used === null ? 'unknown' : format(used)}</b>
        <span className="muted">{limit === null ? ', no cap' : ` of ${format(limit)}`}</span>
      </span>
      {limit !== null && used !== null && (
        <span className="meter">
          <span style={{ width: `${Math.min(100, (100 * used) / limit)}%` }} />
        </span>
      )}
    </div>
  );
}
