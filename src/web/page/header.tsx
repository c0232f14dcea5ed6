import { useEffect, useState } from 'react';
import { headline, isDone } from '../../views/index.ts';
import { usePage } from './page.ts';
import { IconButton, State, Tabs } from './parts/controls.tsx';
import { count, money, plain } from './parts/format.ts';
import { switchTheme } from './parts/theme.ts';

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
  const { frame, view, views, choose, canSteer, isLost, opening } = usePage();
  const { branch, cost_usd, budget_usd, tasks } = frame.status;
  const scenario = opening.counterexample?.scenario;
  const goal = scenario ? `A counterexample in the ${scenario} scenario` : frame.status.goal;
  const completed = tasks.filter(isDone).length;

  return (
    <header className="header">
      <Logo />
      <Tabs
        label="Views"
        tabs={views.map(({ name }) => name)}
        current={view}
        onPick={(view) => choose({ view })}
      />
      <h1 title={`${plain(headline(goal, 1_000))}\n${branch}`}>{plain(headline(goal, 300))}</h1>

      <RunState />
      <span className="figure wide-only">
        <b>{completed}</b>/{count(tasks.length, 'task')}
      </span>
      <span className="figure">
        <b>{money(cost_usd)}</b>
        <span className="wide-only"> of {money(budget_usd)}</span>
      </span>

      <span className="buttons">
        {opening.canInspect && <InspectorButton />}
        {canSteer && !isLost && (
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

/** A journal ends on "running" whether or not a process still runs it. */
export function RunState() {
  const { frame, length, liveness } = usePage();
  const { state, outcome } = frame.status;

  if (frame.seq < length || liveness === 'going' || liveness === 'over') {
    return <State name={outcome ?? state} />;
  }
  return <State name={liveness} tone="warn" />;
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
