import { useEffect, useState } from 'react';
import { headline, requestsOf, the } from '../../views/index.ts';
import { usePage, VIEWS } from './page.ts';
import { IconButton, State, Tabs } from './parts/controls.tsx';
import { count, money, readable } from './parts/format.ts';
import { switchTheme } from './parts/theme.ts';
import { awaitsTheUser } from './side/requests.tsx';

export function Logo() {
  return (
    <span className="logo">
      <svg viewBox="0 0 22 20" aria-hidden="true">
        <path className="staff" d="M0 2.5h22M0 7.5h22M0 12.5h22M0 17.5h22" />
        <path className="notes" d="M3 15h3M9 5h3M15 10h4" />
      </svg>
      Partitur
    </span>
  );
}

export function Header() {
  const { frame, view, choose, canSteer, opening } = usePage();
  const { state, outcome, branch, cost_usd, budget_usd, tasks } = frame.status;
  const scenario = opening.counterexample?.scenario;
  const goal = scenario ? `A counterexample in the ${scenario} scenario` : frame.status.goal;
  const completed = tasks.filter((task) => ['completed', 'unchanged'].includes(task.state)).length;

  return (
    <header className="header">
      <Logo />
      <Tabs label="Views" tabs={VIEWS} current={view} onPick={(view) => choose({ view })} />
      <h1 title={`${readable(headline(goal, 1_000))}\n${branch}`}>
        {readable(headline(goal, 300))}
      </h1>

      <State name={outcome ?? state} />
      <span className="figure">
        <b>{completed}</b>/{count(tasks.length, 'task')}
      </span>
      <span className="figure">
        <b>{money(cost_usd)}</b>
        <span className="wide-only"> of {money(budget_usd)}</span>
      </span>

      <span className="buttons">
        {opening.canInspect && <InspectorButton />}
        {canSteer && (
          <button type="button" className="button" onClick={() => choose({ dialog: 'stop' })}>
            Stop…
          </button>
        )}
        <IconButton icon="theme" label="Light or dark (t)" onClick={switchTheme} />
        <IconButton icon="keys" label="Keys (?)" onClick={() => choose({ dialog: 'keys' })} />
      </span>
    </header>
  );
}

/** A bundle of its own, which only a server with `--inspect` has. */
const INSPECTOR = '/inspector.js';

function InspectorButton() {
  const { player } = usePage();
  const [opened, setOpened] = useState(0);

  useEffect(() => {
    if (opened === 0) return;

    const loading: Promise<typeof import('./inspector.ts')> = import(INSPECTOR);
    const feeding = loading.then(({ feedInspector }) => feedInspector(player));
    return () => void feeding.then((stop) => stop());
  }, [opened, player]);

  return (
    <button
      type="button"
      className="button"
      title="Opens a page hosted at stately.ai, and sends it the charts and their snapshots"
      onClick={() => setOpened(opened + 1)}
    >
      Stately ↗
    </button>
  );
}

/** One line for what the user must know before anything else. */
export function Notice() {
  const { failure, opening, length, live, canSteer, player, mode } = usePage();
  const { counterexample } = opening;

  if (failure) return <Line tone="warn" title="Not connected" text={failure} />;
  if (counterexample) {
    const { invariant, message } = counterexample;
    return <Line tone="bad" title={`Broken at step ${length}`} text={`${invariant}. ${message}`} />;
  }

  if (!canSteer) return null;

  const { present } = player.recording;
  const { pause } = the(present, 'run').context;
  if (pause || !live) {
    const why = pause?.message ?? 'No process owns it. Go on with `partitur resume`.';
    return <Line tone="warn" title="The run is stopped" text={why} />;
  }

  const asks = requestsOf(present).filter(awaitsTheUser);
  if (asks.length > 0 && mode !== 'following') {
    return (
      <Line tone="warn" title={`${count(asks.length, 'request')} for you`} text="Press End." />
    );
  }
  return null;
}

function Line({ tone, title, text }: { tone: string; title: string; text: string }) {
  // The runtime's messages put commands in backticks.
  const parts = readable(text).split(/`([^`]+)`/);

  return (
    <p className="notice" role="status" data-tone={tone}>
      <b>{title}</b>{' '}
      {parts.map((part, position) =>
        position % 2 === 1 ? <code key={position}>{part}</code> : part,
      )}
    </p>
  );
}
