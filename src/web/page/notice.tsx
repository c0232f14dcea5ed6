import { type ReactNode, useState } from 'react';
import { type Cap, capsOf, pauseOf } from '../../views/index.ts';
import type { RaisedCaps } from '../wire.ts';
import { LOST } from './model/server.ts';
import { usePage } from './page.ts';
import { Message } from './parts/controls.tsx';
import { useCommand } from './parts/use-command.tsx';
import { waitingRequests } from './side/requests.tsx';

const DIED = 'Its process died. Nothing that was recorded is lost, and `partitur resume` goes on.';

/** One line for what the user must know before anything else. */
export function Notice() {
  const page = usePage();
  const { failure, opening, length, player, liveness, isLost, isOwned, canSteer } = page;
  const { counterexample } = opening;

  // A run that ends before the user's eyes takes nothing away, and offers its summary.
  const [isNews, setNews] = useState(false);
  if (!isNews && liveness !== 'over') setNews(true);
  if (isNews && liveness === 'over' && page.view === 'Summary') setNews(false);

  if (failure) return <Line tone="warn" title="Not connected" text={failure} />;
  if (counterexample) {
    const { invariant, message } = counterexample;
    return <Line tone="bad" title={`Broken at step ${length}`} text={`${invariant}. ${message}`} />;
  }

  if (isNews && liveness === 'over') {
    return (
      <Line tone="busy" title="The run has finished" text="">
        <button type="button" className="button" onClick={() => page.choose({ view: 'Summary' })}>
          See the summary
        </button>
      </Line>
    );
  }
  if (isLost) {
    const title = liveness === 'stopped' ? 'The run is stopped' : 'Not connected';
    return <Line tone="warn" title={title} text={LOST} />;
  }
  if (liveness !== 'paused' && liveness !== 'stopped') return null;

  const { present } = player.recording;
  const pause = pauseOf(present);
  const title = pause ? 'The run is paused' : 'The run is stopped';
  const waits = pause?.reason === 'approval' && canSteer && waitingRequests(page).length > 0;
  const text = waits ? 'It needs your decision, on the right.' : (pause?.message ?? DIED);

  // Of several teams, the one that is nearest to its budget.
  const [cap] = capsOf(present)
    .filter(({ name }) => name === pause?.reason)
    .sort((a, b) => roomIn(a) - roomIn(b));

  return (
    <Line tone="warn" title={title} text={text}>
      {canSteer && opening.canResume && !isOwned && <Resume key={pause?.message} cap={cap} />}
    </Line>
  );
}

function roomIn({ limit, used }: Cap): number {
  return (limit ?? 0) - (used ?? 0);
}

const FIELDS: Record<Cap['name'], { field: keyof RaisedCaps; label: string; unit: number }> = {
  budget: { field: 'budget', label: 'New budget in $', unit: 1 },
  team_budget: { field: 'teamBudget', label: 'New team budget in $', unit: 1 },
  tokens: { field: 'maxTokens', label: 'New cap in tokens', unit: 1 },
  turns: { field: 'maxTurns', label: 'New cap in prompts', unit: 1 },
  timeout: { field: 'minutes', label: 'New limit in minutes', unit: 60_000 },
};

function Resume({ cap }: { cap: Cap | undefined }) {
  const { ask, busy, refusal } = useCommand();
  const { field, label, unit = 1 } = cap ? FIELDS[cap.name] : {};
  const [raised, setRaised] = useState(
    String(Math.ceil((2 * Math.max(cap?.limit ?? 0, cap?.used ?? 0)) / unit)),
  );

  const resume = () => ask((server) => server.resume(field ? { [field]: Number(raised) } : {}));

  return (
    <>
      <span className="buttons">
        {field && (
          <label className="buttons">
            {label}
            <input
              inputMode="decimal"
              value={raised}
              onChange={({ target }) => setRaised(target.value)}
              onKeyDown={({ key }) => key === 'Enter' && !busy && resume()}
            />
          </label>
        )}
        <button type="button" className="button primary" disabled={busy} onClick={resume}>
          Resume
        </button>
      </span>
      {refusal}
    </>
  );
}

function Line(props: { tone: string; title: string; text: string; children?: ReactNode }) {
  return (
    <div className="notice" data-tone={props.tone}>
      <p role="status">
        <b>{props.title}</b> <Message text={props.text} />
      </p>
      {props.children}
    </div>
  );
}
