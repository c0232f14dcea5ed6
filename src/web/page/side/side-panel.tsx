import { type Choices, usePage } from '../page.ts';
import { Tabs } from '../parts/controls.tsx';
import { CommitPanel } from './commit.tsx';
import { Composer } from './composer.tsx';
import { MailPanel } from './mail.tsx';
import { Requests } from './requests.tsx';
import { StepsPanel } from './steps.tsx';
import { TaskPanel } from './task.tsx';
import { TranscriptPanel } from './transcript.tsx';

const PANELS = {
  Transcript: TranscriptPanel,
  Steps: StepsPanel,
  Mail: MailPanel,
  Commit: CommitPanel,
  Task: TaskPanel,
};

export function SidePanel() {
  const { panel, choose, opening } = usePage();
  const Panel = PANELS[panel];
  const tabs: Choices['panel'][] = [
    opening.counterexample ? 'Steps' : 'Transcript',
    'Task',
    'Mail',
    'Commit',
  ];

  return (
    <aside className="side">
      <Requests />
      <Tabs label="Details" tabs={tabs} current={panel} onPick={(panel) => choose({ panel })} />
      <div className="panel" role="tabpanel" aria-label={panel}>
        <Panel />
      </div>
      <Composer />
    </aside>
  );
}
