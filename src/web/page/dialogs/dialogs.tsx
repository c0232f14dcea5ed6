import { usePage } from '../page.ts';
import { Finder } from './finder.tsx';
import { KeyList } from './key-list.tsx';
import { StopQuestion } from './stop-question.tsx';

export function Dialogs() {
  const { dialog } = usePage();

  if (dialog === 'find') return <Finder />;
  if (dialog === 'keys') return <KeyList />;
  return dialog === 'stop' && <StopQuestion />;
}
