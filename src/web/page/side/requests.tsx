import { useEffect, useState } from 'react';
import type { RequestStatus } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { money, readable } from '../parts/format.ts';
import { useCommand } from '../parts/use-command.tsx';

const SETTLE_MS = 400;

const ASKS = { team: 'proposes a team', permission: 'asks to run', plan: 'submits a plan' };

export function awaitsTheUser({ state, reviewer }: RequestStatus): boolean {
  return state === 'pending' && reviewer === 'user';
}

/** The requests that wait for the user at the playhead. They can be decided only in the present. */
export function Requests() {
  const pending = usePage().frame.status.approvals.filter(awaitsTheUser);
  if (pending.length === 0) return null;

  return (
    <div className="requests">
      {pending.map((request, place) => (
        <Request key={request.id} request={request} place={place} />
      ))}
    </div>
  );
}

/** Whether a request has kept its place for long enough that a click was meant for it. */
function useSettled(place: number): boolean {
  const [settledAt, settle] = useState<number>();

  useEffect(() => {
    const timer = setTimeout(() => settle(place), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [place]);

  return settledAt === place;
}

function Request({ request, place }: { request: RequestStatus; place: number }) {
  const { canSteer, frame, length } = usePage();
  const { id, from, kind } = request;
  const [feedback, setFeedback] = useState('');
  const { send, busy, refusal } = useCommand();
  const isSettled = useSettled(place);

  const button = (label: string, command: 'approve' | 'deny', always?: boolean) => (
    <button
      type="button"
      className={label === 'Approve' ? 'button primary' : 'button'}
      disabled={busy || !isSettled}
      onClick={() => send({ command, id, always, feedback: feedback.trim() || undefined })}
    >
      {label}
    </button>
  );

  return (
    <section className="request" aria-label={`Request ${id}`}>
      <h2>
        {from} {ASKS[kind]} <span className="muted">{id}</span>
      </h2>
      <Question request={request} />

      {canSteer && frame.seq === length && (
        <>
          <input
            aria-label="Feedback"
            placeholder="Feedback, if any"
            value={feedback}
            onChange={({ target }) => setFeedback(target.value)}
          />
          {refusal}
          <div className="buttons">
            {button('Approve', 'approve')}
            {button('Deny', 'deny')}
            {kind === 'permission' &&
              request.rule &&
              button(`Always allow ${readable(request.rule)}`, 'approve', true)}
          </div>
        </>
      )}
    </section>
  );
}

/** Exactly what is being asked, in full. */
function Question({ request }: { request: RequestStatus }) {
  if (request.kind === 'permission') return <pre>{readable(request.operation)}</pre>;
  if (request.kind === 'plan') return <p className="prose">{readable(request.plan)}</p>;

  const { members, rationale, setup, check, budget_usd } = request;
  const terms = [
    ...members.map(({ name, role, model, readOnly, requirePlan }) => [
      name,
      [role, model, readOnly && 'read-only', requirePlan && 'plans first']
        .filter(Boolean)
        .join(', '),
    ]),
    ['Set-up, with the open network on your commit', setup],
    ['Check', check],
    ['Budget', budget_usd === null ? null : money(budget_usd)],
  ];

  return (
    <>
      <p className="prose">{readable(rationale)}</p>
      <dl className="facts">
        {terms.map(
          ([term, value]) =>
            value && (
              <div key={`${term} ${value}`}>
                <dt>{term}</dt>
                <dd>{readable(value)}</dd>
              </div>
            ),
        )}
      </dl>
    </>
  );
}
