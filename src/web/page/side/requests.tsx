import { useEffect, useState } from 'react';
import {
  awaitsTheUser,
  type RequestStatus,
  RUNTIME,
  requestsOf,
  revealed,
} from '../../../views/index.ts';
import { type Page, usePage } from '../page.ts';
import { SCROLLS } from '../parts/controls.tsx';
import { count, money } from '../parts/format.ts';
import { useCommand } from '../parts/use-command.tsx';

const SETTLE_MS = 400;

const ASKS = { team: 'proposes a team', permission: 'asks to run', plan: 'submits a plan' };

/** The requests that wait for the user now, wherever the playhead is. A run that is over has only its past. */
export function waitingRequests({ canSteer, player, frame }: Page): RequestStatus[] {
  return (canSteer ? requestsOf(player.recording.present) : frame.status.approvals).filter(
    awaitsTheUser,
  );
}

export function Requests() {
  const pending = waitingRequests(usePage());
  if (pending.length === 0) return null;

  return (
    <>
      <h2 className="waiting" role="status">
        {count(pending.length, 'request')} {pending.length === 1 ? 'waits' : 'wait'} for you
      </h2>
      <div className="requests" {...SCROLLS}>
        {pending.map((request, place) => (
          <Request key={request.id} request={request} place={place} />
        ))}
      </div>
    </>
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
  const { canSteer } = usePage();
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

      {canSteer && (
        <div className="decision">
          <input
            aria-label="Feedback"
            placeholder={`Feedback for ${from === RUNTIME ? 'the Lead' : from}, if any`}
            value={feedback}
            onChange={({ target }) => setFeedback(target.value)}
          />
          {refusal}
          <div className="buttons">
            {button('Approve', 'approve')}
            {button('Deny', 'deny')}
            {kind === 'permission' &&
              request.rule &&
              button(`Always allow ${revealed(request.rule)}`, 'approve', true)}
          </div>
        </div>
      )}
    </section>
  );
}

/** Exactly what is being asked, in full. */
function Question({ request }: { request: RequestStatus }) {
  if (request.kind === 'permission') return <pre>{revealed(request.operation)}</pre>;
  if (request.kind === 'plan') return <p className="prose">{revealed(request.plan)}</p>;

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
      <p className="prose">{revealed(rationale)}</p>
      <dl className="facts">
        {terms.map(
          ([term, value]) =>
            value && (
              <div key={`${term} ${value}`}>
                <dt>{term}</dt>
                <dd>{revealed(value)}</dd>
              </div>
            ),
        )}
      </dl>
    </>
  );
}
