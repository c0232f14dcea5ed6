import { useEffect, useSyncExternalStore } from 'react';
import type { Embedded } from '../wire.ts';
import { ChartsView } from './charts/charts-view.tsx';
import { Dialogs } from './dialogs/dialogs.tsx';
import { Header, Logo } from './header.tsx';
import { useKeys } from './keys.ts';
import type { Playback, Player } from './model/player.ts';
import type { Frame } from './model/recording.ts';
import { Notice } from './notice.tsx';
import { PageContext, type PageView } from './page.ts';
import { Message } from './parts/controls.tsx';
import { count } from './parts/format.ts';
import { waitingRequests } from './side/requests.tsx';
import { SidePanel } from './side/side-panel.tsx';
import { usePageState } from './state.ts';
import { PlaybackBar } from './timeline/playback-bar.tsx';
import { Timeline } from './timeline/timeline.tsx';
import { ChangesView } from './views/changes.tsx';
import { ChecksView } from './views/checks.tsx';
import { SpendView } from './views/spend.tsx';
import { SummaryView } from './views/summary.tsx';
import { TasksView } from './views/tasks.tsx';

interface Props {
  player: Player;
  charts: Embedded['charts'];
}

/** A run that stands still opens on the first of these, and one that is going on the second. */
const VIEWS: PageView[] = [
  { name: 'Summary', key: 'o', Stage: SummaryView },
  { name: 'Charts', key: '1', Stage: ChartsView },
  { name: 'Tasks', key: '2', Stage: TasksView },
  { name: 'Changes', key: '3', Stage: ChangesView },
  { name: 'Checks', key: '4', Stage: ChecksView },
  { name: 'Spend', key: '5', Stage: SpendView },
];

export function App(props: Props) {
  const playback = useSyncExternalStore(props.player.subscribe, () => props.player.playback);
  const { frame, failure, length } = playback;
  if (frame) return <Layout {...props} playback={playback} frame={frame} />;

  return (
    <main className="splash">
      <Logo />
      <p role={failure ? 'alert' : 'status'}>
        <Message text={failure ?? `Reading the run: ${count(length, 'commit')}`} />
      </p>
    </main>
  );
}

function Layout(props: Props & { playback: Playback; frame: Frame }) {
  const page = usePageState({ ...props, views: VIEWS });
  const { Stage } = VIEWS.find(({ name }) => name === page.view) as PageView;
  useKeys(page);

  const waiting = page.canSteer ? waitingRequests(page).length : 0;
  const title = `${waiting > 0 ? `(${waiting}) ` : ''}${page.frame.status.run} · Partitur`;
  useEffect(() => {
    document.title = title;
  }, [title]);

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
          <PlaybackBar />
          {page.showsTimeline && <Timeline />}
        </footer>
        <Dialogs />
      </div>
    </PageContext>
  );
}
