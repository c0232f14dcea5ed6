import { createContext, use } from 'react';
import type { Address } from '../../views/index.ts';
import type { Embedded } from '../wire.ts';
import type { Chronicle } from './model/chronicle.ts';
import type { Target } from './model/focus.ts';
import type { Playback, Player } from './model/player.ts';
import type { Frame } from './model/recording.ts';

export const VIEWS = ['Charts', 'Tasks', 'Changes', 'Checks', 'Spend'] as const;

/** What the user has picked to look at. */
export interface Choices {
  view: (typeof VIEWS)[number];
  panel: 'Transcript' | 'Steps' | 'Mail' | 'Commit' | 'Task';
  dialog: 'find' | 'keys' | 'stop' | null;
  member: string;
  target: Target;
  task: string | null;
  showsStaves: boolean;
}

/** What every part of the page draws from. */
export interface Page extends Choices, Playback {
  frame: Frame;
  player: Player;
  chronicle: Chronicle;
  charts: Embedded['charts'];
  /** The actor whose chart is shown. */
  address: Address;
  /** Whether the run can take a command, and the page has a server to send it through. */
  canSteer: boolean;
  choose(changes: Partial<Choices>): void;
  /** Shows an actor's chart, and its member's transcript. */
  showActor(address: Address): void;
  showMember(name: string): void;
}

export const PageContext = createContext<Page | null>(null);

export function usePage(): Page {
  return use(PageContext) as Page;
}
