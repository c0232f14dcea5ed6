import { type ComponentType, createContext, use } from 'react';
import type { Address } from '../../views/index.ts';
import type { Embedded } from '../wire.ts';
import type { Target } from './model/focus.ts';
import type { Playback, Player } from './model/player.ts';
import type { Frame } from './model/recording.ts';
import type { RunIndex } from './model/run-index.ts';

/** One tab of the page. */
export interface PageView {
  name: string;
  /** The key that shows it. */
  key: string;
  Stage: ComponentType;
}

export const DIAGRAMS = ['Team', 'Sequence', 'Chart'] as const;
export const PANELS = ['Transcript', 'Steps', 'Mail', 'Commit', 'Task'] as const;

/** What the user has picked to look at. */
export interface Choices {
  view: string;
  /** What Charts shows. `Chart` is that of the `target`. */
  diagram: (typeof DIAGRAMS)[number];
  panel: (typeof PANELS)[number];
  dialog: 'find' | 'keys' | 'stop' | null;
  member: string;
  target: Target;
  /** While a task is picked, its owner is the member. */
  task: string | null;
  /** Its place among the run's checks. */
  check: number | null;
  showsTimeline: boolean;
}

/** What every part of the page draws from. */
export interface Page extends Choices, Playback {
  frame: Frame;
  player: Player;
  runIndex: RunIndex;
  charts: Embedded['charts'];
  views: PageView[];
  /** The actor whose chart is shown. */
  address: Address;
  /** How the run stands now, wherever the playhead is. It is `stopped` if its process died. */
  liveness: 'going' | 'paused' | 'stopped' | 'over' | 'unknown';
  /** Whether a process holds the run, as one may while it is paused. */
  isOwned: boolean;
  /** Whether the page has lost its server, for now. */
  isLost: boolean;
  /** Whether the run can take a command, and the page has a server to send it through. */
  canSteer: boolean;
  /** Whether words can reach the Lead, if need be by reopening the run. */
  canTellLead: boolean;
  choose(changes: Partial<Choices>): void;
  /** Shows an actor's chart, and its member's transcript. */
  showActor(address: Address): void;
  showMember(name: string): void;
  showTask(id: string): void;
}

export const PageContext = createContext<Page | null>(null);

export function usePage(): Page {
  return use(PageContext) as Page;
}
