import { useEffect, useState, useSyncExternalStore } from 'react';
import { runIs } from '../../views/index.ts';
import type { Embedded } from '../wire.ts';
import { ChartsView } from './charts/charts-view.tsx';
import { Dialogs } from './dialogs.tsx';
import { Header, Logo, Notice } from './header.tsx';
import { useKeys } from './keys.ts';
import { memberOf } from './model/chronicle.ts';
import { addressOf, memberShown } from './model/focus.ts';
import type { Playback, Player } from './model/player.ts';
import type { Frame } from './model/recording.ts';
import { type Choices, type Page, PageContext } from './page.ts';
import { count } from './parts/format.ts';
import { SidePanel } from './side/side-panel.tsx';
import { Staves } from './staves/staves.tsx';
import { Transport } from './staves/transport.tsx';
import { ChangesView } from './views/changes.tsx';
import { ChecksView } from './views/checks.tsx';
import { SpendView } from './views/spend.tsx';
import { TasksView } from './views/tasks.tsx';

interface Props {
  player: Player;
  charts: Embedded['charts'];
}

const STAGES = {
  Charts: ChartsView,
  Tasks: TasksView,
  Changes: ChangesView,
  Checks: ChecksView,
  Spend: SpendView,
};

export function App(props: Props) {
  const playback = useSyncExternalStore(props.player.subscribe, () => props.player.playback);
  const { frame, failure, length } = playback;
  if (frame) return <Score {...props} playback={playback} frame={frame} />;

  return (
    <main className="splash">
      <Logo />
      <p role={failure ? 'alert' : 'status'}>
        {failure ?? `Reading the run: ${count(length, 'commit')}`}
      </p>
    </main>
  );
}

function Score({ player, charts, playback, frame }: Props & { playback: Playback; frame: Frame }) {
  const page = usePageState({ player, charts }, playback, frame);
  const Stage = STAGES[page.view];
  useKeys(page);

  const { run } = frame.status;
  useEffect(() => {
    document.title = `${run} · Partitur`;
  }, [run]);

  return (
    <PageContext value={page}>
      <div className="page">
        <Header />
        <Notice />
        <main className="stage" aria-label={page.view}>
          <Stage />
        </main>
        <SidePanel />
        <footer className="timeline">
          <Transport />
          {page.showsStaves && <Staves />}
        </footer>
        <Dialogs />
      </div>
    </PageContext>
  );
}

function usePageState({ player, charts }: Props, playback: Playback, frame: Frame): Page {
  const { counterexample, canAct } = playback.opening;
  const { chronicle, present } = player.recording;
  const [chosen, setChosen] = useState<Partial<Choices>>({});
  const choose = (changes: Partial<Choices>) => setChosen((before) => ({ ...before, ...changes }));

  const target = chosen.target ?? (counterexample ? 'action' : { role: 'member' });
  const choices: Choices = {
    view: 'Charts',
    panel: counterexample ? 'Steps' : 'Transcript',
    dialog: null,
    task: null,
    showsStaves: true,
    ...chosen,
    target,
    member: memberShown(frame, target, chosen.member),
  };

  return {
    ...playback,
    ...choices,
    frame,
    player,
    chronicle,
    charts: { ...charts, ...playback.changedCharts },
    address: addressOf(chronicle, frame, choices.member, target),
    canSteer: canAct && playback.live !== undefined && !runIs(present, 'finished'),
    choose,

    showActor(address) {
      const member = memberOf(frame.world, address) ?? choices.member;
      choose({ view: 'Charts', target: { address }, member, dialog: null });
    },

    showMember(member) {
      choose({
        member,
        target: target !== 'action' && 'role' in target ? target : { role: 'member' },
        ...(choices.panel === 'Task' && { panel: 'Transcript' }),
      });
    },
  };
}
