import {
  type Address,
  activeStates,
  highlight,
  leavesEntered,
  type Outline,
  type Reaction,
  ROOT,
  reactionsOf,
  type TransitionOutline,
  transitionsOn,
} from '../../../views/index.ts';
import type { Frame, Recording } from '../model/recording.ts';
import { lastBy } from '../model/sorted.ts';

/** What an actor did in one record, or in one move of it. */
export interface Lit {
  seq: number;
  /** Where it was before, and is after. Undefined if it did not exist. */
  before: string | undefined;
  path: string | undefined;
  /** In the order in which they were taken. */
  transitions: TransitionOutline[];
  isGuess: boolean;
}

type Moment = Pick<Frame, 'seq' | 'reactions' | 'picked'>;

export function litOf(
  { runIndex }: Recording,
  moment: Moment,
  chart: Outline,
  address: Address,
): Lit {
  const { seq, reactions, picked } = moment;
  const steps = runIndex.steps.of(address);

  let before = lastBy(steps, seq - 1)?.path;
  let path = before;
  const transitions: TransitionOutline[] = [];
  let isGuess = false;

  for (const reaction of reactions) {
    if (reaction.address !== address) continue;

    const from = path === undefined || hasEnded(chart, path) ? undefined : path;
    path = reaction.path ?? from ?? leavesEntered(chart, ROOT).join();
    if (picked && reaction !== picked) continue;

    const lit = highlight(chart, [address, reaction.event, path, reaction.route], from);
    for (const { id } of lit.edges) transitions.push(...(transitionsOn(chart, id) ?? []));
    isGuess ||= lit.isGuess;

    if (!picked) continue;
    before = from;
    break;
  }

  return {
    seq,
    before,
    path: picked ? path : lastBy(steps, seq)?.path,
    transitions,
    isGuess,
  };
}

/** An address is used again once its actor has ended, and then the chart starts over. */
function hasEnded({ states }: Outline, path: string): boolean {
  return (
    !path.includes('.') && states.some((state) => state.path === path && state.type === 'final')
  );
}

/** The move by which an actor came to the state that it has at `seq`. */
export function arrivalOf(recording: Recording, seq: number, chart: Outline, address: Address) {
  const reactions = reactionsOf(recording.commit(seq));
  const isMove = (reaction: Reaction) =>
    reaction.address === address && reaction.path !== undefined;

  return litOf(recording, { seq, reactions, picked: reactions.findLast(isMove) }, chart, address);
}

export function statesOf({ path }: Lit): string[] {
  return path === undefined ? [] : activeStates(path);
}
