import type { WriteStream } from 'node:tty';
import type { Controls } from './controls.ts';
import { frameOf } from './layout.ts';
import { isBusy } from './panel.ts';
import type { Screen } from './screen.tsx';
import type { Session } from './session.ts';
import { type Passage, rowsOfPassage } from './transcript.ts';

/** Drawing shares a thread with the team, so its changes are gathered. A key is drawn at once. */
const TEAM_FRAME_MS = 80;
const SPIN_MS = 160;

export interface Showing {
  /** Leaves the screen to another program. What happens meanwhile is printed by `reveal`. */
  hide(): void;
  reveal(): void;
  close(): void;
}

/** Keeps the screen up to date until it is closed. */
export function show(
  session: Session,
  controls: Controls,
  screen: Screen,
  output: WriteStream,
): Showing {
  const unprinted: Passage[] = [];
  let lastKind: Passage['kind'] | undefined;
  let timer: NodeJS.Timeout | undefined;
  let isHidden = false;
  let due = Number.POSITIVE_INFINITY;

  function printPassages(): void {
    const rows = unprinted.splice(0).flatMap((passage) => {
      const { kind } = passage;
      const isSetApart = kind === 'event' ? lastKind !== kind : lastKind !== 'command';
      lastKind = kind;
      return [...(isSetApart ? [''] : []), ...rowsOfPassage(passage, output.columns)];
    });
    if (rows.length > 0) screen.print(rows.join('\n'));
  }

  function draw(): void {
    clearTimeout(timer);
    due = Number.POSITIVE_INFINITY;

    if (isHidden) return;

    controls.refresh();
    screen.draw(frameOf(session, controls, output, Math.floor(Date.now() / SPIN_MS)));
    printPassages();
    if (session.status && isBusy(session.status)) drawIn(SPIN_MS);
  }

  function drawIn(ms: number): void {
    if (performance.now() + ms >= due) return;

    clearTimeout(timer);
    due = performance.now() + ms;
    timer = setTimeout(draw, ms);
  }

  const onTeam = () => drawIn(TEAM_FRAME_MS);
  const onKey = () => drawIn(0);
  const onPassage = (passage: Passage) => {
    unprinted.push(passage);
    onTeam();
  };
  const onResize = () => {
    screen.erase();
    onTeam();
  };

  session.on('change', onTeam).on('passage', onPassage);
  controls.on('change', onKey);
  output.on('resize', onResize);
  onKey();

  function hide(): void {
    isHidden = true;
    screen.erase();
    printPassages();
  }

  return {
    hide,
    reveal() {
      isHidden = false;
      onKey();
    },
    close() {
      session.off('change', onTeam).off('passage', onPassage);
      controls.off('change', onKey);
      output.off('resize', onResize);
      clearTimeout(timer);
      hide();
    },
  };
}
